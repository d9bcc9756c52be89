import type { Evidence } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import { BLANK_STATE } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { NO_VOTES } from '../gate/signal';
import { likenesses } from '../questions/likeness';
import { packed } from '../questions/packed-questions';
import { NO_QUESTION, type Question } from '../questions/question';
import {
  IMPLICIT_FEATURES,
  VOTE_FEATURES,
  type Feature,
  type Features,
  type ImplicitFeatures,
  type VoteFeatures,
} from './features';
import { implicitFeatures, NONE_ADMITTED, type Admitted } from './uses';
import { voteFeatures, type RecalledVotes } from './votes';

/** What is read of one target. */
export interface Recalled extends RecalledVotes {
  readonly evidence: Evidence;
  /** None are read where there is no query. */
  readonly admitted: Admitted;
}

export const UNRATED: Recalled = {
  evidence: BLANK_STATE,
  admitted: NONE_ADMITTED,
  sameVotes: NO_VOTES,
  generalVotes: NO_VOTES,
  voters: [],
};

/** The feedback on one target, as it bears on one question. */
export interface Feedback {
  readonly implicit: ImplicitFeatures;
  readonly votes: VoteFeatures;
  /** How many more votes are for it than against, on this question and on none. */
  readonly balance: number;
}

/** How like the question the stored ones are: those of the votes, and those of each target's events. */
export function askedOf(question: Question, targets: readonly Recalled[]) {
  const likeness = new Map([[question, 1]]);
  if (question === NO_QUESTION) return { question, likeness, ofEvents: [] };
  for (const { voters } of targets)
    for (const votes of voters) for (const vote of votes) likeness.set(vote.question, 0);
  const voted = [...likeness.keys()];
  const background = targets.map(({ admitted }) => admitted.questions);
  const ofEvents = likenesses(question, background, packed(voted));
  ofEvents.pop()!.forEach((each, index) => likeness.set(voted[index]!, Math.min(1, each)));
  return { question, likeness, ofEvents };
}

export function feedbackOn(
  targets: readonly Recalled[],
  question: Question,
  nowMs: number,
  policy: Policy,
): Feedback[] {
  const asked = askedOf(question, targets);
  return targets.map((target, index) => {
    const { features, balance, similarBalance } = voteFeatures(target, asked, policy);
    const likeness = asked.ofEvents[index] ?? [];
    const implicit = implicitFeatures(target, likeness, similarBalance, nowMs, policy);
    return { implicit, votes: features, balance };
  });
}

/** The points that a target gains or loses, by where they come from. */
export type Points = Partial<ImplicitFeatures & VoteFeatures & { heldByVotes: number }>;

export const implicitPoints = (features: ImplicitFeatures, weights: Features) =>
  IMPLICIT_FEATURES.reduce((sum, name) => sum + weights[name] * features[name], 0);

/** Weighs the features, and sees to it that clicks never pass a vote. */
export function weighed({ implicit, votes, balance }: Feedback, weights: Features) {
  const parts: Points = {};
  // All implicit feedback together is worth one vote at most.
  const scale = Math.min(1, weights.votes / Math.abs(implicitPoints(implicit, weights)));
  const clicked = addParts(parts, IMPLICIT_FEATURES, implicit, weights, scale);
  const voted = addParts(parts, VOTE_FEATURES, votes, weights, 1);

  // Of a balance of four votes, clicks can cancel a quarter. They can never turn it round.
  const side = Math.abs(balance) > TOLERANCE ? Math.sign(balance) : 0;
  const least = Math.max(0, side * voted) * Math.max(0, 1 - 1 / Math.abs(balance));
  const held = (points: number) => (side !== 0 && side * points < least ? side * least : points);
  const total = held(clicked + voted);
  if (total !== clicked + voted) parts.heldByVotes = total - (clicked + voted);
  return { total, ofVotes: held(voted), parts };
}

/** Gives their sum. */
function addParts<Name extends keyof Points & Feature>(
  parts: Points,
  names: readonly Name[],
  features: Features<Name>,
  weights: Features,
  scale: number,
): number {
  let sum = 0;
  for (const name of names) {
    const points = features[name] && scale * weights[name] * features[name];
    if (Math.abs(points) > TOLERANCE) sum += parts[name] = points;
  }
  return sum;
}
