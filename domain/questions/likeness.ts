import { FIRST_CODE, NEXT, packed, SHORT_TERMS, type PackedQuestions } from './packed-questions';
import type { Question } from './question';
import { CODE_COUNT, FIRST_SHORT_CODE } from './terms';

/** Short words tend to be the commonest in any language, which helps until there are statistics. */
const SHORT_TERM_PART = 0.4;

/** Added to the number of questions, so that a term does not look common just because few are stored. */
const UNSEEN_QUESTIONS = 8;

/** Marks the very same question. A different question with the same terms has a likeness of 1. */
export const SAME = Infinity;

/**
 * One bit for each of the asked question's terms, at the term's code. It is all zero between calls.
 * A ranking looks up thousands of codes, and a Map would be several times slower.
 */
const bitOfCode = new Int32Array(CODE_COUNT);

const lowestBit = (bits: number) => 31 - Math.clz32(bits & -bits);

/**
 * How like the asked question each one in the lists is, from 0 to 1: the cosine of their terms. An asked
 * term matters less the more of the `background` questions have it, so no language needs a stop list.
 * Other terms count as if they were rare. That errs towards less likeness, and spares counting them.
 */
export function likenesses(
  question: Question,
  background: readonly PackedQuestions[],
  others: PackedQuestions,
): number[][] {
  const asked = packed([question]).numbers;
  const codes = [...asked.subarray(FIRST_CODE)];
  const lists = [...background, others];
  codes.forEach((code, bit) => (bitOfCode[code] = 1 << bit));
  const sharedBits = lists.map(sharedTerms);
  for (const code of codes) bitOfCode[code] = 0;

  // A term that half of the questions have counts an eighth. All rare ones count about the same.
  const plain = codes.map((code) => (code < FIRST_SHORT_CODE ? 1 : SHORT_TERM_PART));
  const weights = frequencies(asked, background, sharedBits).map(
    (frequency, bit) => plain[bit]! * (1 - frequency) ** 3,
  );
  return lists.map((list, index) => cosines(list, sharedBits[index]!, asked, plain, weights));
}

/** For each question, the bits of the asked terms that it has. */
function sharedTerms({ count, numbers }: PackedQuestions): number[] {
  const results = new Array<number>(count);
  for (let index = 0, at = 0; index < count; index++) {
    const end = numbers[at + NEXT]!;
    let bits = 0;
    for (at += FIRST_CODE; at < end; at++) bits |= bitOfCode[numbers[at]!]!;
    results[index] = bits;
  }
  return results;
}

/** For each asked term, the part of the distinct questions that have it. */
function frequencies(
  asked: Int32Array,
  lists: readonly PackedQuestions[],
  sharedBits: readonly number[][],
): number[] {
  const counts = new Array<number>(asked.length - FIRST_CODE).fill(0);
  const seen = new Fingerprints(lists.reduce((sum, { count }) => sum + count, 1));
  // Otherwise one more reaction to the asked question would change how all others are weighed.
  seen.add(asked[0]!, asked[1]!);
  let distinct = UNSEEN_QUESTIONS;
  for (let list = 0; list < lists.length; list++) {
    const [{ count, numbers }, shared] = [lists[list]!, sharedBits[list]!];
    for (let index = 0, at = 0; index < count; index++, at = numbers[at + NEXT]!) {
      if (!seen.add(numbers[at]!, numbers[at + 1]!)) continue;
      distinct += 1;
      for (let bits = shared[index]!; bits !== 0; bits &= bits - 1) counts[lowestBit(bits)]! += 1;
    }
  }
  return counts.map((count) => count / distinct);
}

/** `plain` has the weight that each asked term would have if it were rare, and `weights` its own. */
function cosines(
  { count, numbers }: PackedQuestions,
  sharedBits: readonly number[],
  asked: Int32Array,
  plain: readonly number[],
  weights: readonly number[],
): number[] {
  const askedWeight = weights.reduce((sum, weight) => sum + weight, 0);
  const results = new Array<number>(count);
  for (let index = 0, at = 0; index < count; index++, at = numbers[at + NEXT]!) {
    const terms = numbers[at + NEXT]! - at - FIRST_CODE;
    let unshared = terms - (1 - SHORT_TERM_PART) * numbers[at + SHORT_TERMS]!;
    let shared = 0;
    for (let bits = sharedBits[index]!; bits !== 0; bits &= bits - 1) {
      shared += weights[lowestBit(bits)]!;
      unshared -= plain[lowestBit(bits)]!;
    }
    const isSame = numbers[at] === asked[0] && numbers[at + 1] === asked[1];
    results[index] = isSame
      ? SAME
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
