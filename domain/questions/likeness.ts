import {
  FIRST_CODE,
  isSameAt,
  SHORT_TERM_COUNT,
  TERM_COUNT,
  type PackedQueries,
} from './packed-queries';
import { CODE_COUNT, isShortTerm, SHORT_TERM_WEIGHT } from './terms';

/** Added to the number of questions, so that a term does not look common just because few are stored. */
const UNSEEN_QUESTIONS = 8;

/**
 * One bit for each of the asked question's terms, at each half of the term's code. They are all zero between
 * calls. A ranking looks up thousands of codes, and a Map, or one table too large for the processor's cache, is
 * several times slower.
 */
const HALF_BITS = Math.log2(CODE_COUNT) / 2;
const LOW_HALF = 2 ** HALF_BITS - 1;
const bitsOfLow = new Int32Array(LOW_HALF + 1);
const bitsOfHigh = new Int32Array(LOW_HALF + 1);

const lowestBit = (bits: number) => 31 - Math.clz32(bits & -bits);

/**
 * How like the asked query each one in the lists is by its words, from 0 to 1: the cosine of their terms. An
 * asked term matters less the more of the `background` questions have it, so no language needs a stop list.
 * Other terms count as if they were rare. That errs towards less likeness, and spares counting them.
 */
export function likenesses(
  asked: Int32Array,
  background: readonly PackedQueries[],
  others: readonly PackedQueries[],
): number[][] {
  const codes = [...asked.subarray(FIRST_CODE, FIRST_CODE + asked[TERM_COUNT]!)];
  const lists = [...background, ...others];
  codes.forEach((code, bit) => {
    bitsOfLow[code & LOW_HALF]! |= 1 << bit;
    bitsOfHigh[code >> HALF_BITS]! |= 1 << bit;
  });
  const sharedBits = lists.map(sharedTerms);
  for (const code of codes) bitsOfLow[code & LOW_HALF] = bitsOfHigh[code >> HALF_BITS] = 0;

  // A term that half of the questions have counts an eighth. All rare ones count about the same.
  const plain = codes.map((code) => (isShortTerm(code) ? SHORT_TERM_WEIGHT : 1));
  const weights = frequencies(asked, background, sharedBits).map(
    (frequency, bit) => plain[bit]! * (1 - frequency) ** 3,
  );
  return lists.map((list, index) => cosines(list, sharedBits[index]!, asked, plain, weights));
}

/** For each query, the bits of the asked terms that it has. */
function sharedTerms({ count, numbers, starts }: PackedQueries): number[] {
  const results = new Array<number>(count);
  for (let index = 0; index < count; index++) {
    const first = starts[index]! + FIRST_CODE;
    const end = first + numbers[starts[index]! + TERM_COUNT]!;
    let bits = 0;
    for (let at = first; at < end; at++)
      bits |= bitsOfLow[numbers[at]! & LOW_HALF]! & bitsOfHigh[numbers[at]! >> HALF_BITS]!;
    results[index] = bits;
  }
  return results;
}

/** For each asked term, the part of the distinct questions that have it. */
function frequencies(
  asked: Int32Array,
  lists: readonly PackedQueries[],
  sharedBits: readonly number[][],
): number[] {
  const counts = new Array<number>(asked[TERM_COUNT]!).fill(0);
  const seen = new Fingerprints(lists.reduce((sum, { count }) => sum + count, 1));
  // Otherwise one more reaction to the asked question would change how all others are weighed.
  seen.add(asked[0]!, asked[1]!);
  let distinct = UNSEEN_QUESTIONS;
  for (let list = 0; list < lists.length; list++) {
    const [{ count, numbers, starts }, shared] = [lists[list]!, sharedBits[list]!];
    for (let index = 0; index < count; index++) {
      if (!seen.add(numbers[starts[index]!]!, numbers[starts[index]! + 1]!)) continue;
      distinct += 1;
      for (let bits = shared[index]!; bits !== 0; bits &= bits - 1) counts[lowestBit(bits)]! += 1;
    }
  }
  return counts.map((count) => count / distinct);
}

/** `plain` has the weight that each asked term would have if it were rare, and `weights` its own. */
function cosines(
  list: PackedQueries,
  sharedBits: readonly number[],
  asked: Int32Array,
  plain: readonly number[],
  weights: readonly number[],
): number[] {
  const { count, numbers, starts } = list;
  const askedWeight = weights.reduce((sum, weight) => sum + weight, 0);
  const results = new Array<number>(count);
  for (let index = 0; index < count; index++) {
    const at = starts[index]!;
    let unshared =
      numbers[at + TERM_COUNT]! - (1 - SHORT_TERM_WEIGHT) * numbers[at + SHORT_TERM_COUNT]!;
    let shared = 0;
    for (let bits = sharedBits[index]!; bits !== 0; bits &= bits - 1) {
      shared += weights[lowestBit(bits)]!;
      unshared -= plain[lowestBit(bits)]!;
    }
    results[index] = isSameAt(list, index, asked)
      ? 1
      : shared && Math.min(1, shared / Math.sqrt((shared + unshared) * askedWeight));
  }
  return results;
}

/** A random multiplier for the hash, so that nobody can craft queries that all collide. No result depends on it. */
const SCRAMBLE = Math.floor(Math.random() * 2 ** 32) | 1;

/** A hash set with open addressing. A fingerprint has no negative half, so -1 marks a free slot. */
class Fingerprints {
  private readonly halves: Int32Array;

  constructor(most: number) {
    this.halves = new Int32Array(4 * 2 ** Math.ceil(Math.log2(most))).fill(-1);
  }

  /** Gives false if the set already had it. */
  add(first: number, second: number): boolean {
    const { halves } = this;
    const hash = Math.imul(Math.imul(first, SCRAMBLE) ^ second, SCRAMBLE);
    let slot = (hash >>> (Math.clz32(halves.length) + 1)) & ~1;
    for (; halves[slot] !== -1; slot = (slot + 2) & (halves.length - 1))
      if (halves[slot] === first && halves[slot + 1] === second) return false;
    halves[slot] = first;
    halves[slot + 1] = second;
    return true;
  }
}
