import { massOf, type Evidence } from './evidence';
import { TOLERANCE } from './gate-decision';
import type { Policy } from './policy';
import { voteWeightOf } from './signal';

export interface Posterior {
  readonly alpha: number;
  readonly beta: number;
  readonly mean: number;
  /** The decayed implicit weight on both sides together. Never above the cap. */
  readonly implicitMass: number;
}

export function posteriorOf(evidence: Evidence, nowMs: number, policy: Policy): Posterior {
  const explicit = voteWeightOf(evidence.votes, policy);
  const implicit = massOf(evidence, nowMs, policy);
  const alpha = policy.prior.alpha + explicit.positive + implicit.positive;
  const beta = policy.prior.beta + explicit.negative + implicit.negative;
  return { alpha, beta, mean: alpha / (alpha + beta), implicitMass: implicit.total };
}

/** How far a mean is from the prior's. A rounding error counts as 0, so that a cancelled vote ties with no vote. */
export function liftOf(mean: number, { prior }: Policy): number {
  const lift = mean - prior.alpha / (prior.alpha + prior.beta);
  return Math.abs(lift) <= TOLERANCE ? 0 : lift;
}
