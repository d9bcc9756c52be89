import { IMPLICIT_MASS_CAP } from './policy';

/** Fifteen doubles of 0.1 add up to a little over 1.5; this keeps the fifteenth from being clamped. */
export const TOLERANCE = 1e-9;

export interface GateDecision {
  readonly kind: 'folded' | 'clamped';
  readonly effectiveWeight: number;
}

/** An event folds whole or not at all. `mass` is already decayed to the event's time. */
export function gateDecision(mass: number, weight: number, cap = IMPLICIT_MASS_CAP): GateDecision {
  return mass + weight <= cap + TOLERANCE
    ? { kind: 'folded', effectiveWeight: weight }
    : { kind: 'clamped', effectiveWeight: 0 };
}
