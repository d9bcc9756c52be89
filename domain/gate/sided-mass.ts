import { MassAccumulator } from './mass-accumulator';
import type { Policy } from './policy';
import type { Side } from './signal';

/** Decaying weight for a target and against it. Immutable. */
export class SidedMass {
  static readonly EMPTY = new SidedMass(MassAccumulator.EMPTY, MassAccumulator.EMPTY);

  constructor(
    readonly positive: MassAccumulator,
    readonly negative: MassAccumulator,
  ) {}

  get isEmpty(): boolean {
    return this.positive.isEmpty && this.negative.isEmpty;
  }

  plus(side: Side, weight: number, atMs: number, policy: Policy): SidedMass {
    return side === 'positive'
      ? new SidedMass(this.positive.plus(weight, atMs, policy), this.negative)
      : new SidedMass(this.positive, this.negative.plus(weight, atMs, policy));
  }

  /** With `other` added (`sign` 1) or taken out (-1). */
  plusAll({ positive, negative }: SidedMass, sign: 1 | -1, policy: Policy): SidedMass {
    return new SidedMass(
      this.positive.plus(sign * positive.mass, positive.clockMs, policy),
      this.negative.plus(sign * negative.mass, negative.clockMs, policy),
    );
  }
}
