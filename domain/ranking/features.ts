import type { Standing } from './scale';
import type { EventCounts } from './select-events';
import type { VoteTally } from './select-votes';
import type { Counts } from './voice-sum';

/** What is known of one candidate for the asked question. */
export interface Selected {
  readonly standing: Standing;
  readonly events: EventCounts;
  readonly votes: VoteTally;
}

interface FeatureRule {
  readonly source: 'retriever' | 'implicit' | 'vote';
  /** What trust believes of its weight before it has any example: a normal prior, with a floor. */
  readonly prior: readonly [start: number, spread: number, least?: number];
  readonly of: (selected: Selected) => number;
  /** The feature under whose name `reasons` gives its part, if that is not its own. */
  readonly reason?: string;
}

// Logarithms, so that the first few events count most. `unit` is the count at which the feature is ln 2.
const gain = (counts: Counts, unit: number) => Math.log1p(counts.positive / unit);
const loss = (counts: Counts, unit: number) => -Math.log1p(counts.negative / unit);
/** Votes count by proportion. `doubt` is added to both sides, so that the first few count less. */
const logOdds = ({ positive, negative }: Counts, doubt: number) =>
  Math.log((doubt + positive) / (doubt + negative));
/** One vote alone gives 1. */
const lead = (counts: Counts) => logOdds(counts, 1) / Math.LN2;

/**
 * A feature is one number that is known of a candidate, and trust gives each a weight. To add one, add
 * it here and to a new layout in `stored-features.ts`. The starts are cautious: they give a poor
 * retriever about a third of what it can gain.
 */
const RULES = {
  place: { source: 'retriever', prior: [1.1, 0.5, 0.25], of: ({ standing }) => standing.place },
  score: { source: 'retriever', prior: [0.5, 0.5], of: ({ standing }) => standing.score },
  uses: { source: 'implicit', prior: [0.2, 0.5], of: ({ events }) => gain(events.same, 1) },
  negatives: { source: 'implicit', prior: [0.05, 0.3], of: ({ events }) => loss(events.same, 3) },
  similarUses: {
    source: 'implicit',
    prior: [1.05, 0.7],
    of: ({ events }) => gain(events.similar, 0.2),
  },
  similarNegatives: {
    source: 'implicit',
    prior: [0.25, 0.6],
    of: ({ events }) => loss(events.similar, 0.5),
  },
  wordingUses: {
    source: 'implicit',
    prior: [0.3, 0.7],
    of: ({ events }) => gain(events.wording, 0.2),
    reason: 'similarUses',
  },
  wordingNegatives: {
    source: 'implicit',
    prior: [0.05, 0.5],
    of: ({ events }) => loss(events.wording, 0.5),
    reason: 'similarNegatives',
  },
  generalUses: {
    source: 'implicit',
    prior: [1.5, 1.5],
    of: ({ events }) => gain(events.general, 15) + loss(events.general, 15),
  },
  votes: {
    source: 'vote',
    prior: [1, 1],
    of: ({ votes }) => (votes.isSameConfirmed ? lead(votes.same) : 0),
  },
  unconfirmedVotes: {
    source: 'vote',
    prior: [3, 2],
    of: ({ votes }) => (votes.isSameConfirmed ? 0 : lead(votes.same)),
    reason: 'votes',
  },
  similarVotes: {
    source: 'vote',
    prior: [0.5, 0.2],
    of: ({ votes }) => logOdds(votes.similar, 0.1),
  },
  generalVotes: {
    source: 'vote',
    prior: [0.5, 0.3],
    of: ({ votes }) => logOdds(votes.general, 10),
  },
  answerVotes: {
    source: 'vote',
    prior: [0.2, 0.3],
    of: ({ votes }) => logOdds(votes.onAnswers, 0.3),
  },
} as const satisfies Record<string, FeatureRule>;

export type Feature = keyof typeof RULES;
/** The features that move a target, and that have a name of their own in `reasons`. */
export type Cause = {
  [Name in Feature]: (typeof RULES)[Name] extends { source: 'retriever' } | { reason: string }
    ? never
    : Name;
}[Feature];
export type Features = Record<Feature, number>;

export const FEATURES = Object.entries(RULES).map(([name, rule]) => ({
  name: name as Feature,
  ...(rule as FeatureRule),
}));

export function featuresFrom(
  valueOf: (feature: (typeof FEATURES)[number], index: number) => number,
) {
  const features = {} as Features;
  FEATURES.forEach((feature, index) => (features[feature.name] = valueOf(feature, index)));
  return features;
}

export const featuresOf = (selected: Selected) => featuresFrom(({ of }) => of(selected));
