import type { Policy } from './policy';

/** Decay never amplifies: time running backwards leaves the mass as it is. */
export function decayedMass(mass: number, elapsedMs: number, halfLifeMs: number): number {
  return mass === 0 || elapsedMs <= 0 ? mass : mass * 2 ** (-elapsedMs / halfLifeMs);
}

/** A sum of decaying weights, as it stood at `clockMs`. Immutable. */
export class MassAccumulator {
  static readonly EMPTY = new MassAccumulator(0, 0);

  constructor(
    readonly mass: number,
    readonly clockMs: number,
  ) {}

  get isEmpty(): boolean {
    return this.mass === 0 && this.clockMs === 0;
  }

  massAt(atMs: number, policy: Policy): number {
    return decayedMass(this.mass, atMs - this.clockMs, policy.halfLifeMs);
  }

  /**
   * Adds a weight dated `atMs`; a negative one takes it out again. A late weight is decayed up to
   * the clock, because moving the clock back would decay the same stretch of time twice.
   */
  plus(weight: number, atMs: number, policy: Policy): MassAccumulator {
    const added = decayedMass(weight, this.clockMs - atMs, policy.halfLifeMs);
    return new MassAccumulator(
      Math.max(0, this.massAt(atMs, policy) + added),
      Math.max(this.clockMs, atMs),
    );
  }
}
