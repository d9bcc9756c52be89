import { toDigits } from '../digits';
import { hashOf } from '../hash';
import { CODE_LENGTH, codesOf } from './terms';
import { tokensOf } from './tokens';

/**
 * What ranking keeps of a query: its fingerprint, and then the codes of its terms. Two queries give
 * the same text only if they differ in nothing but case, spacing and sentence punctuation.
 * Questions are stored, so a change to how they are made needs a migration.
 */
export type Question = string;

/** Stands for a query that is absent or blank. */
export const NO_QUESTION: Question = '';
/** Stands for the query of a person who was erased. A vote on it counts for no question. */
export const ERASED_QUESTION: Question = '-';

export const FINGERPRINT_LENGTH = 10;

export function questionOf(query: string | undefined): Question {
  if (!query?.trim()) return NO_QUESTION;
  const tokens = tokensOf(query);
  const text = tokens.join(' ');
  return [
    ...[1, 2].map((seed) => toDigits(hashOf(text, seed), FINGERPRINT_LENGTH / 2)),
    ...codesOf(tokens).map((code) => toDigits(code, CODE_LENGTH)),
  ].join('');
}

/** Enough to tell one question from all others. */
export const fingerprintOf = (question: Question) => question.slice(0, FINGERPRINT_LENGTH);
