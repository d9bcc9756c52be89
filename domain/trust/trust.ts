import type { Policy } from '../gate/policy';
import { USES_PER_CAP } from '../memory/trace';
import { IN_REQUEST } from '../memory/voice';
import { FEATURES, featuresFrom, featuresOf, type Features } from '../ranking/features';
import { costOf } from '../ranking/scale';
import { NO_TALLY } from '../ranking/select-votes';
import { featuresIn } from '../ranking/stored-features';
import { implicitPoints } from '../ranking/weigh';
import { MAX_EXAMPLE_TARGETS, SAMPLE_SIZE, type Example } from './example';
import { fit, type Choice, type Estimate, type Prior } from './fit';

/** How much the retriever and each kind of feedback count in one profile. */
export interface Trust {
  /** How many requests it was learnt from. */
  readonly requests: number;
  /** Whether those were enough to tell, and all from one actor. */
  readonly hasOneActor: boolean;
  /** The points for each unit of each feature. */
  readonly weights: Features;
}

const priorOf = (start: number, spread: number, least = 0): Prior => ({ start, spread, least });

/**
 * Position bias: people click the top of a list whatever is there. This weight absorbs that in the
 * fit, and ranking does not use it.
 */
const POSITION_BIAS = priorOf(0.5, 0.5, 0.15);

/** One actor's examples count as their fair share of the sample at most, or as this many if that is more. */
const EXAMPLES_PER_ACTOR = 50;
const ANONYMOUS_EXAMPLES_PER_HOUR = 200;

const REQUESTS_OF_A_PERSON = 10;

/** A confirmed vote for the very same question is worth at least this many times the gap between first and second place. */
const LEAST_VOTE = 1.5;

const FULL = { positive: USES_PER_CAP, negative: 0 };
/** A target with as many uses as fill the gate's cap, and 200 thumbs-downs with no query. */
const EXTREME = featuresOf({
  standing: { place: 0, score: 0 },
  events: { same: FULL, similar: FULL, wording: FULL, general: FULL },
  votes: { ...NO_TALLY, general: { positive: 0, negative: 200 } },
});

/** The trust of a profile that has no examples. */
export const START_TRUST: Trust = {
  requests: 0,
  hasOneActor: false,
  weights: withVoteWeights(
    featuresFrom(({ prior: [start] }) => start),
    false,
  ),
};

export async function fitTrust(
  examples: readonly Example[],
  policy: Policy,
  pause: () => Promise<void>,
): Promise<Trust> {
  const shares = sharesOf(examples, policy);
  const shown = examples.map(({ features }) => featuresIn(features).slice(0, MAX_EXAMPLE_TARGETS));
  const choices = examples.flatMap((each, index) => choiceOf(each, shown[index]!, shares[index]!));
  if (choices.length === 0) return START_TRUST;
  const priors = [...FEATURES.map(({ prior }) => priorOf(...prior)), POSITION_BIAS];
  const hasEmbeddings = shown.some((rows) => rows.some(({ wordingUses }) => wordingUses));
  return {
    requests: choices.length,
    hasOneActor: examples.length >= REQUESTS_OF_A_PERSON && countActors(examples) === 1,
    weights: withVoteWeights(earned(await fit(choices, priors, pause)), hasEmbeddings),
  };
}

/**
 * Lets a kind of feedback gain on the retriever only by its fitted weight less one standard error.
 * Otherwise random clicks would lower the retriever's weights, and so make feedback count for more.
 */
function earned(estimates: readonly Estimate[]): Features {
  const fitted = featuresFrom((_, index) => estimates[index]!.weight);
  const part = costOf(2, fitted) / costOf(2, START_TRUST.weights);
  return featuresFrom(({ source, prior: [start] }, index) => {
    const { weight, error } = estimates[index]!;
    if (source === 'retriever') return weight;
    return Math.min(weight, Math.max(part * start, weight - error));
  });
}

/** Sets the weights of votes from the other weights, so that the rules about votes hold at any trust. */
function withVoteWeights(fitted: Features, hasEmbeddings: boolean): Features {
  const fullCap = hasEmbeddings ? EXTREME : { ...EXTREME, wordingUses: 0 };
  const votes = Math.max(implicitPoints(fullCap, fitted), LEAST_VOTE * costOf(2, fitted));
  return {
    ...fitted,
    votes,
    unconfirmedVotes: Math.min(votes, fitted.unconfirmedVotes),
    // With no query, 200 thumbs-downs take the first of evenly spaced scores out of the top five.
    generalVotes: Math.max(fitted.generalVotes, costOf(6.5, fitted) / -EXTREME.generalVotes),
  };
}

/** Each request with no actor counts as one. */
function countActors(examples: readonly Example[]): number {
  return new Set(
    examples.map((example) => (example.voice === IN_REQUEST ? example : example.voice)),
  ).size;
}

/** How much each example counts, from 0 to 1. */
function sharesOf(examples: readonly Example[], { actorShare }: Policy): number[] {
  const groupOf = ({ voice, hour }: Example) => (voice === IN_REQUEST ? `hour ${hour}` : voice);
  const counts = new Map<number | string, number>();
  for (const group of examples.map(groupOf)) counts.set(group, (counts.get(group) ?? 0) + 1);
  const perActor = Math.max(EXAMPLES_PER_ACTOR, SAMPLE_SIZE / countActors(examples));
  return examples.map((example) => {
    const most = example.voice === IN_REQUEST ? ANONYMOUS_EXAMPLES_PER_HOUR : perActor;
    return actorShare < 1 ? Math.min(1, most / counts.get(groupOf(example))!) : 1;
  });
}

/** Gives an empty list for an example that is damaged, or in which only pinned targets were used. */
function choiceOf({ used, skipped }: Example, shown: Partial<Features>[], share: number): Choice[] {
  const unpinned = [...shown.keys()].filter((row) => shown[row]!.place !== undefined);
  const rows = new Float64Array(unpinned.length * (FEATURES.length + 1));
  let next = 0;
  const chosen = Float64Array.from(unpinned, (row) => {
    for (const { name } of FEATURES) rows[next++] = shown[row]![name] ?? 0;
    rows[next++] = -Math.log(skipped + row + 1);
    return (used >> row) & 1;
  });
  const usedCount = chosen.reduce((sum, each) => sum + each, 0);
  if (usedCount === 0) return [];
  return [{ rows, chosen: chosen.map((each) => (each * share) / usedCount) }];
}
