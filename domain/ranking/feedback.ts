import type { Evidence } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import { BLANK_STATE } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { NO_VOTES } from '../gate/signal';
import { likenesses } from '../questions/likeness';
import { NO_QUESTION, type Question } from '../questions/question';
import {
  IMPLICIT_FEATURES,
  VOTE_FEATURES,
  type Feature,
  type Features,
  type ImplicitFeatures,
  type VoteFeatures,
} from './features';
import { implicitFeatures, type Admitted } from './uses';
import { voteFeatures, type RecalledVotes } from './votes';

/** What is read of one target. */
export interface Recalled extends RecalledVotes {
  readonly evidence: Evidence;
  /** Newest first. None are read where there is no query. */
  readonly admitted: readonly Admitted[];
}

export const UNRATED: Recalled = {
  evidence: BLANK_STATE,
  admitted: [],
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

/** The question, and how like it each of those that are stored with the targets is. */
export function askedOf(question: Question, targets: readonly Recalled[]) {
  const [background, voted] = [new Set<Question>(), new Set<Question>()];
  for (const { admitted, voters } of targets) {
    for (const event of admitted) background.add(event.question);
    for (const votes of voters) for (const vote of votes) voted.add(vote.question);
  }
  // Otherwise one more reaction to this question would change how all others are weighed.
  background.delete(question);
  const likeness =
    question === NO_QUESTION
      ? new Map<Question, number>()
      : likenesses(question, background, voted);
  return { question, likeness };
}

export function feedbackOn(
  targets: readonly Recalled[],
  question: Question,
  nowMs: number,
  policy: Policy,
): Feedback[] {
  const asked = askedOf(question, targets);
  return targets.map((target) => {
    const { features, balance, similarBalance } = voteFeatures(target, asked, policy);
    const implicit = implicitFeatures(target, asked, similarBalance, nowMs, policy);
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
