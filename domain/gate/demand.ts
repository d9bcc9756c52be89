import { TOLERANCE } from './gate-decision';
import { decayedMass } from './mass-accumulator';
import { capOf, type Policy } from './policy';
import type { Side } from './signal';

type BySide = Readonly<Record<Side, number>>;

const NOTHING: BySide = { positive: 0, negative: 0 };
const DAY_MS = 86_400_000;

/** A day, or a seventh of the half-life if that is shorter. */
function dayLengthMs(policy: Policy): number {
  return Math.min(DAY_MS, Math.ceil(policy.halfLifeMs / 7));
}

function plus(weights: BySide, side: Side, weight: number): BySide {
  return side === 'positive'
    ? { positive: weights.positive + weight, negative: weights.negative }
    : { positive: weights.positive, negative: weights.negative + weight };
}

/**
 * The weight of a key's recent events on each side, whether they were admitted or clamped. It
 * decides how the sides divide the cap. One day counts for at most the cap, so a flood cannot set
 * the proportion for weeks. Immutable.
 */
export class Demand {
  static readonly NONE = new Demand(0, NOTHING, NOTHING);

  constructor(
    readonly dayStartMs: number,
    readonly today: BySide,
    readonly earlier: BySide,
  ) {}

  /** With an event that arrives when the key's clock is at `clockMs`. */
  with(side: Side, weight: number, clockMs: number, policy: Policy): Demand {
    const dayStartMs = clockMs - (clockMs % dayLengthMs(policy));
    if (dayStartMs <= this.dayStartMs)
      return new Demand(this.dayStartMs, plus(this.today, side, weight), this.earlier);
    const aged = (each: Side) =>
      decayedMass(this.of(each, policy), dayStartMs - this.dayStartMs, policy.halfLifeMs);
    const earlier = { positive: aged('positive'), negative: aged('negative') };
    return new Demand(dayStartMs, plus(NOTHING, side, weight), earlier);
  }

  /**
   * Takes an erased event out. Its day of arrival is not stored, so this takes out the most that it
   * can have added.
   */
  without(side: Side, weight: number, atMs: number, policy: Policy): Demand {
    const isToday = atMs >= this.dayStartMs;
    const left = decayedMass(
      weight,
      this.dayStartMs - atMs - dayLengthMs(policy),
      policy.halfLifeMs,
    );
    const fromEarlier = isToday ? 0 : Math.min(left, this.earlier[side]);
    const fromToday = Math.min(left - fromEarlier, this.today[side]);
    return new Demand(
      this.dayStartMs,
      plus(this.today, side, -fromToday),
      plus(this.earlier, side, -fromEarlier),
    );
  }

  /** Whether the other side has had any recent event. */
  isContested(side: Side): boolean {
    const other = side === 'positive' ? 'negative' : 'positive';
    return this.today[other] + this.earlier[other] > 0;
  }

  /** The part of the cap that a side may hold: 0.75 after 30 uses and 10 negatives. It is 1 while all events fit. */
  shareOf(side: Side, policy: Policy): number {
    const { today, earlier } = this;
    const asked = today.positive + today.negative + earlier.positive + earlier.negative;
    if (asked <= capOf(policy) + TOLERANCE) return 1;
    return this.of(side, policy) / (this.of('positive', policy) + this.of('negative', policy));
  }

  private of(side: Side, policy: Policy): number {
    const scale = Math.min(1, capOf(policy) / (this.today.positive + this.today.negative));
    return this.earlier[side] + this.today[side] * scale;
  }
}
