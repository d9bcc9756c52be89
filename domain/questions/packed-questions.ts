import { fromDigits } from '../digits';
import { FINGERPRINT_LENGTH, type Question } from './question';
import { CODE_COUNT, CODE_LENGTH } from './terms';

/**
 * Questions as one list of numbers, which a ranking reads several times faster than their texts. Each
 * has the two halves of its fingerprint, the index at which the next begins, and the codes of its terms.
 */
export interface PackedQuestions {
  readonly count: number;
  readonly numbers: Int32Array;
}

export const [NEXT, FIRST_CODE] = [2, 3];
const HALF = FINGERPRINT_LENGTH / 2;

/** Each text has its question from `start` on. */
export function packed(texts: readonly Question[], start = 0): PackedQuestions {
  const firstCode = start + FINGERPRINT_LENGTH;
  const sizeOf = ({ length }: string) =>
    FIRST_CODE + Math.max(0, Math.ceil((length - firstCode) / CODE_LENGTH));
  const numbers = new Int32Array(texts.reduce((size, text) => size + sizeOf(text), 0));
  let next = 0;
  for (const text of texts) {
    numbers[next] = fromDigits(text, start, HALF);
    numbers[next + 1] = fromDigits(text, start + HALF, HALF);
    numbers[next + NEXT] = next + sizeOf(text);
    next += FIRST_CODE;
    for (let index = firstCode; index < text.length; index += CODE_LENGTH)
      numbers[next++] = fromDigits(text, index, CODE_LENGTH) & (CODE_COUNT - 1);
  }
  return { count: texts.length, numbers };
}
