import { fromDigits, toDigits } from '../digits';
import { hashOf } from '../hash';
import type { Sketch } from './sketch';
import { CODE_COUNT, CODE_LENGTH, codesOf } from './terms';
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
export const HALF = FINGERPRINT_LENGTH / 2;

/** A query as ranking sees it. */
export interface Asked {
  readonly question: Question;
  readonly sketch?: Sketch;
}

export function questionOf(query: string | undefined): Question {
  if (!query?.trim()) return NO_QUESTION;
  const tokens = tokensOf(query);
  const text = tokens.join(' ');
  return [
    ...[1, 2].map((seed) => toDigits(hashOf(text, seed), HALF)),
    ...codesOf(tokens).map((code) => toDigits(code, CODE_LENGTH)),
  ].join('');
}

/** Enough to tell one question from all others. */
export const fingerprintOf = (question: Question) => question.slice(0, FINGERPRINT_LENGTH);

export function termsOf(question: Question): number[] {
  const codes: number[] = [];
  for (let at = FINGERPRINT_LENGTH; at + CODE_LENGTH <= question.length; at += CODE_LENGTH)
    codes.push(fromDigits(question, at, CODE_LENGTH) & (CODE_COUNT - 1));
  return codes;
}
