import { DIGIT_BASE, fromDigits, toDigits } from '../digits';

// A feature is one number that is known of a candidate. Trust gives each feature a weight.

/** What the host's retriever thinks of it. */
export const RETRIEVER_FEATURES = ['place', 'score'] as const;
/** "Similar" includes the very same question, and "general" is feedback with no query. */
export const IMPLICIT_FEATURES = [
  'uses',
  'negatives',
  'similarUses',
  'similarNegatives',
  'generalUses',
] as const;
export const VOTE_FEATURES = ['votes', 'similarVotes', 'generalVotes', 'answerVotes'] as const;

/** Stored by position, so a change needs a migration. */
export const FEATURES = [...RETRIEVER_FEATURES, ...IMPLICIT_FEATURES, ...VOTE_FEATURES] as const;

export type Feature = (typeof FEATURES)[number];
export type Features<Name extends Feature = Feature> = Record<Name, number>;
export type RetrieverFeatures = Features<(typeof RETRIEVER_FEATURES)[number]>;
export type ImplicitFeatures = Features<(typeof IMPLICIT_FEATURES)[number]>;
export type VoteFeatures = Features<(typeof VOTE_FEATURES)[number]>;

// As text, a feature is two digits: from -32 to 32, in steps of 1/64.
const LENGTH = 2;
const STEPS_PER_UNIT = 64;
const ZERO = DIGIT_BASE ** LENGTH / 2;
const TEXTS = Array.from({ length: 2 * ZERO }, (_, steps) => toDigits(steps, LENGTH));

export const FEATURES_LENGTH = FEATURES.length * LENGTH;
export const FEATURES_PATTERN = new RegExp(`^[0-o]{${FEATURES_LENGTH}}$`);

export function featuresText(
  retriever: RetrieverFeatures,
  implicit: ImplicitFeatures,
  votes: VoteFeatures,
): string {
  return (
    textOf(retriever, RETRIEVER_FEATURES) +
    textOf(implicit, IMPLICIT_FEATURES) +
    textOf(votes, VOTE_FEATURES)
  );
}

function textOf<Name extends Feature>(features: Features<Name>, names: readonly Name[]): string {
  let text = '';
  for (const name of names) {
    const steps = Math.round(features[name] * STEPS_PER_UNIT) + ZERO;
    text += TEXTS[Math.max(0, Math.min(TEXTS.length - 1, steps))]!;
  }
  return text;
}

/** The value at `index` among all those in the texts of one or more candidates. */
export function featureAt(text: string, index: number): number {
  return (fromDigits(text, index * LENGTH, LENGTH) - ZERO) / STEPS_PER_UNIT;
}
