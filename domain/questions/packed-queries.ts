import { fromDigits } from '../digits';
import { HALF, termsOf, type Asked } from './question';
import { sketchNumbers } from './sketch';
import { isShortTerm } from './terms';

/**
 * A query as numbers: the two halves of its fingerprint, how many terms and short terms it has, the
 * codes of its terms, and then its sketch if it has one.
 */
export type QueryNumbers = ArrayLike<number>;
export const [TERM_COUNT, SHORT_TERM_COUNT, FIRST_CODE] = [2, 3, 4];

/** Many queries in one list, which a ranking reads several times faster than an object for each. */
export interface PackedQueries {
  readonly count: number;
  readonly numbers: Int32Array;
  /** Where each query begins, and where the last one ends. */
  readonly starts: readonly number[];
}

export function queryNumbers({ question, sketch }: Asked): QueryNumbers {
  const codes = termsOf(question);
  const halves = [fromDigits(question, 0, HALF), fromDigits(question, HALF, HALF)];
  const counts = [codes.length, codes.filter(isShortTerm).length];
  return halves.concat(counts, codes, sketch === undefined ? [] : sketchNumbers(sketch));
}

export function packed(queries: readonly QueryNumbers[]): PackedQueries {
  const starts = [0];
  for (const { length } of queries) starts.push(starts.at(-1)! + length);
  const numbers = new Int32Array(starts.at(-1)!);
  queries.forEach((query, index) => numbers.set(query, starts[index]));
  return { count: queries.length, numbers, starts };
}

export const unpacked = ({ numbers, starts }: PackedQueries, index: number): QueryNumbers =>
  numbers.subarray(starts[index], starts[index + 1]);

/** Whether the query at `index` is the very same question as the asked one. */
export function isSameAt({ numbers, starts }: PackedQueries, index: number, asked: Int32Array) {
  return numbers[starts[index]!] === asked[0] && numbers[starts[index]! + 1] === asked[1];
}

/** Where the sketch of the query at `index` begins, or -1. */
export function sketchStart({ numbers, starts }: PackedQueries, index: number): number {
  const start = starts[index]! + FIRST_CODE + numbers[starts[index]! + TERM_COUNT]!;
  return start < starts[index + 1]! ? start : -1;
}
