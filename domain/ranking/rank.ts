import { massOf, type Evidence } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import type { Policy } from '../gate/policy';
import type { Posterior } from '../gate/posterior';
import { voteWeightOf } from '../gate/signal';

export const DEFAULT_INFLUENCE = 0.3;

/** With a query: the furthest move in standard deviations, and the evidence that gives half of it. */
const FURTHEST_MOVE = 16;
const HALF_MOVE_EVIDENCE = 1 / 14;

/** Without a query: just enough for one thumbs-down to cost a place among evenly spaced scores. */
const GAPS_PER_LOG_ODDS = 1.15;
const IMPLICIT_PART = 0.5;
const LEADERS = 10;

export interface Ranked<Item> {
  readonly item: Item;
  readonly score: number;
  readonly baseScore: number;
  readonly posterior: Posterior;
}

/** The units in which feedback moves a score, so that the retriever's scale does not matter. */
export interface Spread {
  readonly deviation: number;
  /** The mean distance between neighbours among the leaders. */
  readonly gap: number;
}

export function spreadOf(baseScores: readonly number[]): Spread {
  const scores = Float64Array.from(baseScores).sort().reverse();
  const [best = 0, count] = [scores[0], scores.length];
  // Halved first, so that the distance between the largest numbers is still a number.
  const halfRange = best / 2 - (scores.at(-1) ?? 0) / 2;
  if (halfRange === 0) return { deviation: 1, gap: 1 };

  const behind = scores.map((score) => (best / 2 - score / 2) / halfRange);
  const mean = behind.reduce((sum, each) => sum + each) / count;
  const variance = behind.reduce((sum, each) => sum + (each - mean) ** 2, 0) / count;
  const lastLeader = Math.min(LEADERS, count) - 1;
  const gap = behind[lastLeader]! / lastLeader || 1 / (count - 1);
  return { deviation: 2 * Math.sqrt(variance) * halfRange, gap: 2 * gap * halfRange };
}

/** `evidence` is from `evidenceFor`. */
export function moveForQuestion(evidence: number, { deviation }: Spread): number {
  if (evidence === 0) return 0;
  return (FURTHEST_MOVE * deviation * evidence) / (HALF_MOVE_EVIDENCE + Math.abs(evidence));
}

/** The move without a query. Both sides start level, so that no prior lets clicks outweigh a vote. */
export function moveEverywhere(evidence: Evidence, spread: Spread, nowMs: number, policy: Policy) {
  const start = (policy.prior.alpha + policy.prior.beta) / 2;
  const [votes, mass] = [voteWeightOf(evidence.votes, policy), massOf(evidence, nowMs, policy)];
  const logOdds = Math.log(
    (start + votes.positive + IMPLICIT_PART * mass.positive) /
      (start + votes.negative + IMPLICIT_PART * mass.negative),
  );
  return Math.abs(logOdds) <= TOLERANCE ? 0 : GAPS_PER_LOG_ODDS * spread.gap * logOdds;
}

/** The further move for a `draw` from the posterior, by how far it fell from the mean. */
export function moveToExplore(draw: number, { mean }: Posterior, { gap }: Spread): number {
  const logOdds = (chance: number) => Math.log((chance + TOLERANCE) / (1 - chance + TOLERANCE));
  return GAPS_PER_LOG_ODDS * gap * (logOdds(draw) - logOdds(mean));
}

/** Best first. Equal scores keep the order they came in. */
export function ranked<Item>(
  candidates: readonly (Omit<Ranked<Item>, 'score'> & { move: number })[],
  influence: number,
): Ranked<Item>[] {
  const scale = influence / DEFAULT_INFLUENCE;
  return candidates
    .map(({ item, baseScore, posterior, move }) => {
      const score = scale === 0 || move === 0 ? baseScore : baseScore + scale * move;
      return { item, score, baseScore, posterior };
    })
    .sort((a, b) => b.score - a.score);
}
