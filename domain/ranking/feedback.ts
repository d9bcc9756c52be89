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

/** The likeness to the asked question of each stored one: those of the votes, and those of each target's events. */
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
  const add = (name: keyof Points & Feature, feature: number, factor: number) => {
    const points = feature && factor * weights[name] * feature;
    return Math.abs(points) > TOLERANCE ? (parts[name] = points) : 0;
  };
  let [clicked, voted] = [0, 0];
  for (const name of IMPLICIT_FEATURES) clicked += add(name, implicit[name], scale);
  for (const name of VOTE_FEATURES) voted += add(name, votes[name], 1);

  // Clicks can cancel one vote's worth: a quarter of a lead of four votes. They can never reverse the lead.
  const side = Math.abs(balance) > TOLERANCE ? Math.sign(balance) : 0;
  const least = Math.max(0, side * voted) * Math.max(0, 1 - 1 / Math.abs(balance));
  const held = (points: number) => (side !== 0 && side * points < least ? side * least : points);
  const total = held(clicked + voted);
  if (total !== clicked + voted) parts.heldByVotes = total - (clicked + voted);
  return { total, ofVotes: held(voted), parts };
}
