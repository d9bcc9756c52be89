import { DIGIT_BASE } from '../digits';
import { hashOf } from '../hash';
import { UNSPACED } from './tokens';

// Terms are what two questions are compared by. Each is hashed to a code of three digits.

export const CODE_LENGTH = 3;
export const CODE_COUNT = DIGIT_BASE ** CODE_LENGTH;
/** The upper half of the codes is for short terms. */
const FIRST_SHORT_CODE = CODE_COUNT / 2;
/** Up to three letters of an alphabet. A character from U+1100 on is mostly a syllable or a word. */
const SHORT_TERM = /^[^\d\u1100-\uffff]{1,3}$/;

const MAX_TERMS = 32;
/** The start of a word joins most of its inflections, in most languages. */
const STEM_LENGTH = 4;
/** English has endings that reverse a word, and plurals of words that are shorter than a stem. */
const NEGATED = /^(?:WITHOUT|(?:DOES|HAVE|WERE|[CW]OULD|SHOULD|MUST|NEED)NT|.{4,}LESS)$/;
const PLURAL_ENDING = /(?<=X)ES$|(?<=.[^S])S$/;
const Y_ENDING = /(?<=..)(?:Y|IE)$/;

/** Short words tend to be the commonest in any language, which helps until there are statistics. */
export const SHORT_TERM_WEIGHT = 0.4;
export const isShortTerm = (code: number) => code >= FIRST_SHORT_CODE;

const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
/** People often leave these out. In other scripts, such as Hindi and Thai, marks are letters. */
const OPTIONAL_MARKS =
  /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])[\p{M}\u0640]+/gu;
const OTHER_DIGIT = /(?!\d)\p{Nd}/gu;

/** The distinct codes of a query's terms, in rising order. */
export function codesOf(tokens: readonly string[]): number[] {
  const plain = tokens
    .join(' ')
    .normalize('NFD')
    .replace(OPTIONAL_MARKS, '')
    .replace(OTHER_DIGIT, asciiDigit)
    .split(' ');
  const codes = new Set(plain.flatMap(termsAt).map(codeOf));
  // The lowest codes are a fair sample of a long query, and the same sample for one like it.
  return [...codes].sort((a, b) => a - b).slice(0, MAX_TERMS);
}

function termsAt(token: string, index: number, tokens: readonly string[]): string[] {
  // Pairs of characters stand in for words, because a dictionary such as Intl.Segmenter's differs
  // from one version of Node to the next.
  if (STARTS_UNSPACED.test(token)) {
    const [before = '', after = ''] = [tokens[index - 1], tokens[index + 1]];
    if (STARTS_UNSPACED.test(after)) return [token + after];
    return STARTS_UNSPACED.test(before) ? [] : [token];
  }
  // A word with a digit is an identifier, such as an error code, and has no stem.
  return /\d/.test(token) ? [token] : [stemOf(token)];
}

function stemOf(word: string): string {
  const stem = word.replace(PLURAL_ENDING, '').replace(Y_ENDING, 'I').slice(0, STEM_LENGTH);
  return NEGATED.test(word) ? `${stem}-` : stem;
}

function codeOf(term: string): number {
  return (hashOf(term) % FIRST_SHORT_CODE) + (SHORT_TERM.test(term) ? FIRST_SHORT_CODE : 0);
}

/** Unicode keeps each script's digits together, in order from zero. */
function asciiDigit(digit: string): string {
  const point = digit.codePointAt(0)!;
  let zero = point;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero -= 1;
  return String((point - zero) % 10);
}
