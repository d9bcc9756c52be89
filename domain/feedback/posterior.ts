import { TOLERANCE } from '../gate/gate-decision';
import { BLANK_STATE, massOf, type Evidence } from '../gate/key-state';
import type { Policy } from '../gate/policy';

export interface Posterior {
  readonly alpha: number;
  readonly beta: number;
  readonly mean: number;
  /** The decayed implicit weight on both sides together. Never above the cap. */
  readonly implicitMass: number;
}

export function explicitWeightOf({ votes }: Evidence, policy: Policy) {
  return {
    positive: votes.explicit_positive * policy.explicitWeight,
    negative:
      votes.explicit_negative * policy.explicitWeight + votes.correction * policy.correctionWeight,
  };
}

export function posteriorOf(evidence: Evidence, nowMs: number, policy: Policy): Posterior {
  const explicit = explicitWeightOf(evidence, policy);
  const implicit = massOf(evidence, nowMs, policy);
  const alpha = policy.prior.alpha + explicit.positive + implicit.positive;
  const beta = policy.prior.beta + explicit.negative + implicit.negative;
  return { alpha, beta, mean: alpha / (alpha + beta), implicitMass: implicit.total };
}

export function posteriorsOf(
  targetIds: readonly string[],
  evidence: ReadonlyMap<string, Evidence>,
  nowMs: number,
  policy: Policy,
): Posterior[] {
  return targetIds.map((targetId) =>
    posteriorOf(evidence.get(targetId) ?? BLANK_STATE, nowMs, policy),
  );
}

/** How far a mean is from the prior's. Rounding at the cap counts as no distance at all. */
export function liftOf(mean: number, { prior }: Policy): number {
  const lift = mean - prior.alpha / (prior.alpha + prior.beta);
  return Math.abs(lift) <= TOLERANCE ? 0 : lift;
}
