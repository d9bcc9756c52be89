import { DIGIT_BASE, FIRST_DIGIT, toDigits } from './digits';

// Both fields of a question are stored, so a change to how they are made needs a migration.

/** What ranking keeps of a query. */
export interface Question {
  /** A code for each distinct word, `CODE_LENGTH` characters each. */
  readonly words: string;
  /** Equal only for queries with the same words in the same order. */
  readonly fingerprint: string;
}

/** The fingerprint under which votes with no query are counted. */
export const NO_QUESTION = '';

export const CODE_LENGTH = 3;
export const CODE_COUNT = DIGIT_BASE ** CODE_LENGTH;
/** What the bytes of the code 0 come to. */
const ZERO_CODE = (FIRST_DIGIT * DIGIT_BASE + FIRST_DIGIT) * DIGIT_BASE + FIRST_DIGIT;
/** The upper half of the codes is for short words. */
export const FIRST_SHORT_CODE = CODE_COUNT / 2;
/** Up to three letters of an alphabet. A character from U+1100 on is mostly a syllable or a word. */
const SHORT_WORD = /^[^\d\u1100-\uffff]{1,3}$/;

const MAX_WORDS = 32;
/** Comparing only the start of a word joins most of its inflections, in most languages. */
const STEM_LENGTH = 5;

// These scripts put no spaces between words. Pairs of their characters stand in for words, because
// a dictionary such as Intl.Segmenter's differs from one version of Node to the next.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`\p{L}\p{N}\p{M}`;
const RUN = new RegExp(
  `([[${UNSPACED}]&&[${LETTER}]]+)|[[\\p{L}\\p{N}]--[${UNSPACED}]][[${LETTER}]--[${UNSPACED}]]*`,
  'gv',
);
/** Apostrophes, and the dot that a Turkish capital I leaves behind in lower case. */
const IGNORED = /['’ʼ]|(?<=i)\u0307/g;

/** A query with no words is no question. */
export function questionOf(query: string | undefined): Question | undefined {
  const words = query === undefined ? [] : wordsOf(query);
  if (words.length === 0) return undefined;
  // The lowest codes are a fair sample of a long query, and the same sample for one like it.
  const codes = [...new Set(words.map(codeOf))].sort((a, b) => a - b).slice(0, MAX_WORDS);
  const text = words.join(' ');
  return {
    words: codes.map((code) => toDigits(code, CODE_LENGTH)).join(''),
    fingerprint: [1, 2].map((seed) => hashOf(text, seed).toString(36)).join('.'),
  };
}

/** The query with its question, if it is one. */
export function askedIn(text: string | undefined): (Question & { text: string }) | undefined {
  const question = questionOf(text);
  return question && { ...question, text: text! };
}

function wordsOf(query: string): string[] {
  // Ending in upper case also joins ß with ss, and the two Greek sigmas.
  const text = query.normalize('NFKC').toLowerCase().replace(IGNORED, '').toUpperCase();
  const words: string[] = [];
  for (const [run, unspaced] of text.matchAll(RUN)) {
    const characters = unspaced === undefined ? [] : [...unspaced];
    if (characters.length < 2) words.push(run);
    for (let end = 1; end < characters.length; end++)
      words.push(characters[end - 1]! + characters[end]!);
  }
  return words;
}

/** A word with a digit is an identifier, such as an error code, and every character of it matters. */
function codeOf(word: string): number {
  const hash = hashOf(/\d/.test(word) ? word : word.slice(0, STEM_LENGTH), 0);
  return (hash % FIRST_SHORT_CODE) + (SHORT_WORD.test(word) ? FIRST_SHORT_CODE : 0);
}

function hashOf(text: string, seed: number): number {
  let hash = Math.imul(seed + 1, 0x9e3779b1);
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}

/** The codes in the `words` of one or more questions. */
export function codesOf(words: string): Uint32Array {
  // Ranking decodes thousands at a time, and bytes are read faster than a text's characters.
  const bytes = Buffer.from(words, 'latin1');
  const codes = new Uint32Array(bytes.length / CODE_LENGTH);
  for (let index = 0, byte = 0; index < codes.length; index++, byte += CODE_LENGTH)
    codes[index] =
      (bytes[byte]! * DIGIT_BASE + bytes[byte + 1]!) * DIGIT_BASE + bytes[byte + 2]! - ZERO_CODE;
  return codes;
}
