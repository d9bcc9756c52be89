import { fromDigits } from '../digits';
import { FINGERPRINT_LENGTH, type Question } from './question';
import { CODE_COUNT, CODE_LENGTH, FIRST_SHORT_CODE } from './terms';

/**
 * Questions as one list of numbers, which a ranking reads several times faster than their texts. Each
 * has the two halves of its fingerprint, the index at which the next begins, its number of short terms,
 * and the codes of its terms.
 */
export interface PackedQuestions {
  readonly count: number;
  readonly numbers: Int32Array;
}

export const [NEXT, SHORT_TERMS, FIRST_CODE] = [2, 3, 4];
const HALF = FINGERPRINT_LENGTH / 2;

/** In each text, the question begins at the offset `start`. */
export function packed(texts: readonly Question[], start = 0): PackedQuestions {
  const firstCode = start + FINGERPRINT_LENGTH;
  const sizeOf = ({ length }: string) =>
    FIRST_CODE + Math.max(0, Math.ceil((length - firstCode) / CODE_LENGTH));
  const numbers = new Int32Array(texts.reduce((size, text) => size + sizeOf(text), 0));
  let next = 0;
  for (const text of texts) {
    const at = next;
    numbers[at] = fromDigits(text, start, HALF);
    numbers[at + 1] = fromDigits(text, start + HALF, HALF);
    next += FIRST_CODE;
    for (let index = firstCode; index < text.length; index += CODE_LENGTH) {
      const code = (numbers[next++] = fromDigits(text, index, CODE_LENGTH) & (CODE_COUNT - 1));
      if (code >= FIRST_SHORT_CODE) numbers[at + SHORT_TERMS]! += 1;
    }
    numbers[at + NEXT] = next;
  }
  return { count: texts.length, numbers };
}
