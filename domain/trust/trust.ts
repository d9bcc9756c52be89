import type { Policy } from '../gate/policy';
import {
  featureAt,
  FEATURES,
  FEATURES_LENGTH,
  RETRIEVER_FEATURES,
  type Feature,
  type Features,
} from '../ranking/features';
import { implicitPoints } from '../ranking/feedback';
import { costOf } from '../ranking/scale';
import { FULL_USES } from '../ranking/uses';
import { IN_REQUEST } from '../ranking/voice';
import { generalVotesFeature } from '../ranking/votes';
import { hourOf, MAX_EXAMPLE_TARGETS, type Example } from './example';
import { fit, type Choice, type Estimate, type Prior } from './fit';

/** How much the retriever and each kind of feedback count in one profile. */
export interface Trust {
  /** How many requests it was learnt from. */
  readonly requests: number;
  /** The points for each unit of each feature. */
  readonly weights: Features;
}

const prior = (start: number, spread: number, least = 0): Prior => ({ start, spread, least });

/** The starts are cautious: they give a poor retriever about a quarter of what it can gain. */
const PRIORS: Record<Feature, Prior> = {
  place: prior(1.1, 0.5, 0.25),
  score: prior(0.5, 0.5),
  uses: prior(0.2, 0.5),
  negatives: prior(0.05, 0.3),
  similarUses: prior(1.05, 0.7),
  similarNegatives: prior(0.25, 0.6),
  generalUses: prior(1.5, 1.5),
  votes: prior(1, 1),
  similarVotes: prior(0.5, 0.2),
  generalVotes: prior(0.5, 0.3),
  answerVotes: prior(0.2, 0.3),
};
/**
 * Position bias: people click the top of a list whatever is there. This weight absorbs that in the
 * fit, and ranking does not use it.
 */
const POSITION_BIAS = prior(0.5, 0.5, 0.15);

/** One actor's examples count as no more than this many, and so do an hour's that name no actor. */
const EXAMPLES_PER_ACTOR = 50;
const ANONYMOUS_EXAMPLES_PER_HOUR = 200;

/** A vote for the very same question is worth at least this many times the gap between first and second place. */
const LEAST_VOTE = 1.5;

const featuresFrom = (valueOf: (name: Feature, index: number) => number) =>
  Object.fromEntries(FEATURES.map((name, index) => [name, valueOf(name, index)])) as Features;

/** The trust of a profile that has no examples. */
export const START_TRUST = trustOf(
  featuresFrom((name) => PRIORS[name].start),
  0,
);

export async function fitTrust(
  examples: readonly Example[],
  policy: Policy,
  pause: () => Promise<void>,
): Promise<Trust> {
  const shares = sharesOf(examples, policy);
  const choices = examples.flatMap((example, index) => choiceOf(example, shares[index]!));
  if (choices.length === 0) return START_TRUST;
  const priors = [...FEATURES.map((name) => PRIORS[name]), POSITION_BIAS];
  return trustOf(earned(await fit(choices, priors, pause)), choices.length);
}

/**
 * Lets a kind of feedback gain on the retriever only by its fitted weight less one standard error.
 * Otherwise random clicks would lower the retriever's weights, and so make feedback count for more.
 */
function earned(estimates: readonly Estimate[]): Features {
  const fitted = featuresFrom((_, index) => estimates[index]!.weight);
  const part = costOf(2, fitted) / costOf(2, START_TRUST.weights);
  return featuresFrom((name, index) => {
    const { weight, error } = estimates[index]!;
    if (index < RETRIEVER_FEATURES.length) return weight;
    return Math.min(weight, Math.max(part * PRIORS[name].start, weight - error));
  });
}

/** Sets the weights of votes from the other weights, so that the rules about votes hold at any trust. */
function trustOf(fitted: Features, requests: number): Trust {
  const weights = { ...fitted };
  weights.votes = Math.max(implicitPoints(FULL_USES, weights), LEAST_VOTE * costOf(2, weights));
  // With no query, 200 thumbs-downs take the first of evenly spaced scores out of the top five.
  const crowd = -generalVotesFeature({ positive: 0, negative: 200 });
  weights.generalVotes = Math.max(weights.generalVotes, costOf(6.5, weights) / crowd);
  return { requests, weights };
}

/** How much each example counts, from 0 to 1. */
function sharesOf(examples: readonly Example[], { actorShare }: Policy): number[] {
  const groupOf = (example: Example) =>
    example.voice === IN_REQUEST ? `hour ${hourOf(example)}` : example.voice;
  const counts = new Map<number | string, number>();
  for (const group of examples.map(groupOf)) counts.set(group, (counts.get(group) ?? 0) + 1);
  return examples.map((example) => {
    const most = example.voice === IN_REQUEST ? ANONYMOUS_EXAMPLES_PER_HOUR : EXAMPLES_PER_ACTOR;
    return actorShare < 1 ? Math.min(1, most / counts.get(groupOf(example))!) : 1;
  });
}

/** Gives an empty list for an example that is damaged. */
function choiceOf({ features, used }: Example, share: number): Choice[] {
  const count = Math.min(MAX_EXAMPLE_TARGETS, Math.floor(features.length / FEATURES_LENGTH));
  const [rows, chosen] = [new Float64Array(count * (FEATURES.length + 1)), new Float64Array(count)];
  for (let [row, next] = [0, 0]; row < count; row++) {
    for (let index = 0; index < FEATURES.length; index++)
      rows[next++] = featureAt(features, row * FEATURES.length + index);
    rows[next++] = -Math.log(row + 1);
    chosen[row] = (used >> row) & 1;
  }
  const usedCount = chosen.reduce((sum, each) => sum + each, 0);
  if (usedCount === 0) return [];
  return [{ rows, chosen: chosen.map((each) => (each * share) / usedCount) }];
}
