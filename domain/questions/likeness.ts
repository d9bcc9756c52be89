import { FIRST_CODE, NEXT, packed, type PackedQuestions } from './packed-questions';
import type { Question } from './question';
import { CODE_COUNT, FIRST_SHORT_CODE } from './terms';

/** Short words tend to be the commonest in any language, which helps until there are statistics. */
const SHORT_TERM_PART = 0.4;

/** As if this many more questions were known, so that the first few do not make their terms look common. */
const UNSEEN_QUESTIONS = 8;

/** In place of a likeness of 1, for the very same question. Another can have the same terms. */
export const SAME = Infinity;

/**
 * For each code, twice the number of questions that have it, plus 1 if the asked one does. It is all
 * zero between calls. A ranking looks up thousands of codes, and a Map would be several times slower.
 */
const marks = new Uint32Array(CODE_COUNT);

/**
 * How like the asked question each one in the lists is, from 0 to 1: the cosine of their terms. A term
 * matters less the more of the `background` questions have it, so no language needs a stop list.
 */
export function likenesses(
  question: Question,
  background: readonly PackedQuestions[],
  others: PackedQuestions,
): number[][] {
  const asked = packed([question]).numbers;
  const marked = [...asked.subarray(FIRST_CODE)];
  for (const code of marked) marks[code] = 1;
  const perQuestion = 1 / (markDistinct(background, asked, marked) + UNSEEN_QUESTIONS);

  let askedWeight = 0;
  for (const code of asked.subarray(FIRST_CODE)) askedWeight += weightOf(code, perQuestion);
  const results = [...background, others].map((list) =>
    cosines(list, asked, askedWeight, perQuestion),
  );
  for (const code of marked) marks[code] = 0;
  return results;
}

/** A term that half of the questions have counts an eighth. All rare ones count about the same. */
function weightOf(code: number, perQuestion: number): number {
  const lacking = 1 - (marks[code]! >>> 1) * perQuestion;
  return lacking * lacking * lacking * (code < FIRST_SHORT_CODE ? 1 : SHORT_TERM_PART);
}

function cosines(
  { count, numbers }: PackedQuestions,
  asked: Int32Array,
  askedWeight: number,
  perQuestion: number,
): number[] {
  const results: number[] = [];
  for (let at = 0; results.length < count; at = numbers[at + NEXT]!) {
    let weight = 0;
    let shared = 0;
    for (let index = at + FIRST_CODE, end = numbers[at + NEXT]!; index < end; index++) {
      const code = numbers[index]!;
      const ofTerm = weightOf(code, perQuestion);
      weight += ofTerm;
      shared += ofTerm * (marks[code]! & 1);
    }
    const isSame = numbers[at] === asked[0] && numbers[at + 1] === asked[1];
    results.push(isSame ? SAME : shared && Math.min(1, shared / Math.sqrt(weight * askedWeight)));
  }
  return results;
}

/** Counts the terms of each distinct question in `marks`, and gives how many questions that was. */
function markDistinct(lists: readonly PackedQuestions[], asked: Int32Array, marked: number[]) {
  const seen = new Fingerprints(lists.reduce((sum, { count }) => sum + count, 1));
  // Otherwise one more reaction to the asked question would change how all others are weighed.
  seen.add(asked[0]!, asked[1]!);
  let distinct = 0;
  for (const { count, numbers } of lists) {
    for (let at = 0, left = count; left > 0; at = numbers[at + NEXT]!, left--) {
      if (!seen.add(numbers[at]!, numbers[at + 1]!)) continue;
      distinct += 1;
      for (let index = at + FIRST_CODE, end = numbers[at + NEXT]!; index < end; index++)
        if ((marks[numbers[index]!]! += 2) === 2) marked.push(numbers[index]!);
    }
  }
  return distinct;
}

/** Secret, so that nobody can word queries that all fall on one slot. No result depends on it. */
const SCRAMBLE = Math.floor(Math.random() * 2 ** 32) | 1;

/** A hash set with open addressing. A fingerprint has no negative half, so -1 marks a free slot. */
class Fingerprints {
  private readonly halves: Int32Array;

  constructor(most: number) {
    this.halves = new Int32Array(4 * 2 ** Math.ceil(Math.log2(most))).fill(-1);
  }

  /** Whether it was new. */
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
