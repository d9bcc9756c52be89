import { DIGIT_BASE, FIRST_DIGIT } from '../digits';
import { FINGERPRINT_LENGTH, type Question } from './question';
import { CODE_COUNT, CODE_LENGTH, FIRST_SHORT_CODE } from './terms';

/** Short words tend to be the commonest in any language, which helps until there are statistics. */
const SHORT_TERM_PART = 0.4;

/** As if this many more questions were known, so that the first few do not make their terms look common. */
const UNSEEN_QUESTIONS = 8;

/** What the bytes of the code 0 come to. */
const ZERO_CODE = (FIRST_DIGIT * DIGIT_BASE + FIRST_DIGIT) * DIGIT_BASE + FIRST_DIGIT;

/** Numbers each code from 1, and is all zero between calls. A Map would be several times slower. */
const numberOfCode = new Uint32Array(CODE_COUNT);

/**
 * How like the asked question each of the others is, from 0 to 1: the cosine of their terms. A term
 * matters less the more of the `background` questions have it, so no language needs a stop list.
 * Questions that share no term with it are left out.
 */
export function likenesses(
  asked: Question,
  background: ReadonlySet<Question>,
  others: Iterable<Question>,
): Map<Question, number> {
  const questions = [asked, ...background, ...others];
  const { terms, starts, codes } = numbered(questions);

  const weights = new Float64Array(codes.length);
  for (let index = starts[1]!; index < starts[background.size + 1]!; index++)
    weights[terms[index]!]! += 1;
  for (let term = 1; term < codes.length; term++) {
    // A term that half of the questions have counts an eighth. All rare ones count about the same.
    const lacking = 1 - weights[term]! / (background.size + UNSEEN_QUESTIONS);
    const rarity = lacking * lacking * lacking;
    weights[term] = codes[term]! < FIRST_SHORT_CODE ? rarity : rarity * SHORT_TERM_PART;
  }

  const askedWeights = new Float64Array(codes.length);
  let askedWeight = 0;
  for (const term of terms.subarray(0, starts[1]))
    askedWeight += askedWeights[term] = weights[term]!;

  const results = new Map([[asked, 1]]);
  for (let place = 1; place < questions.length; place++) {
    let weight = 0;
    let shared = 0;
    for (let index = starts[place]!, end = starts[place + 1]!; index < end; index++) {
      weight += weights[terms[index]!]!;
      shared += askedWeights[terms[index]!]!;
    }
    if (shared > 0)
      results.set(questions[place]!, Math.min(1, shared / Math.sqrt(weight * askedWeight)));
  }
  return results;
}

/** The questions' terms in one list, as numbers into `codes`, and where each question's start. */
function numbered(questions: readonly Question[]) {
  // Ranking decodes thousands at a time, and bytes are read faster than a text's characters.
  const bytes = Buffer.from(questions.join(''), 'latin1');
  const terms = new Uint32Array(Math.ceil(bytes.length / CODE_LENGTH));
  const [starts, codes] = [[0], [0]];
  let count = 0;
  let end = 0;
  for (const { length } of questions) {
    let byte = end + FINGERPRINT_LENGTH;
    for (end += length; byte < end; byte += CODE_LENGTH) {
      const code =
        (bytes[byte]! * DIGIT_BASE + bytes[byte + 1]!) * DIGIT_BASE + bytes[byte + 2]! - ZERO_CODE;
      terms[count++] = numberOfCode[code] ||= codes.push(code) - 1;
    }
    starts.push(count);
  }
  for (const code of codes) numberOfCode[code] = 0;
  return { terms, starts, codes };
}
