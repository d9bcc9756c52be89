import { CODE_COUNT, CODE_LENGTH, codesOf, FIRST_SHORT_CODE } from '../question';

/** Short words tend to be the commonest in any language, which helps until there are statistics. */
const SHORT_WORD_PART = 0.4;

/** As if this many more lists were known, so that the first few do not make their words look common. */
const UNSEEN_LISTS = 8;

/** Numbers each word code from 1, and is all zero between calls. A Map would be several times slower. */
const numberOfCode = new Uint32Array(CODE_COUNT);

/**
 * How like the asked words each other list of words is, from 0 to 1: their cosine. A word matters
 * less the more of the `background` lists hold it, so no language needs a stop list. The results
 * for the background come first.
 */
export function likenesses(
  asked: string,
  background: readonly string[],
  others: readonly string[],
): number[] {
  const backgroundText = background.join('');
  const words = codesOf(asked + backgroundText + others.join(''));
  const askedEnd = asked.length / CODE_LENGTH;
  const backgroundEnd = askedEnd + backgroundText.length / CODE_LENGTH;

  const codes = [0];
  for (let index = 0; index < words.length; index++)
    words[index] = numberOfCode[words[index]!] ||= codes.push(words[index]!) - 1;
  for (const code of codes) numberOfCode[code] = 0;

  const weights = new Float64Array(codes.length);
  for (let index = askedEnd; index < backgroundEnd; index++) weights[words[index]!]! += 1;
  const rarities: number[] = new Array<number>(background.length + 1);
  for (let word = 1; word < codes.length; word++) {
    const holders = weights[word]!;
    const rarity = (rarities[holders] ??= Math.log(
      (background.length + UNSEEN_LISTS) / (holders + 1),
    ));
    weights[word] = codes[word]! < FIRST_SHORT_CODE ? rarity : rarity * SHORT_WORD_PART;
  }

  const askedWeights = new Float64Array(codes.length);
  let askedWeight = 0;
  for (const word of words.subarray(0, askedEnd))
    askedWeight += askedWeights[word] = weights[word]!;

  let start = askedEnd;
  return [...background, ...others].map(({ length }) => {
    const end = start + length / CODE_LENGTH;
    let weight = 0;
    let shared = 0;
    for (let index = start; index < end; index++) {
      weight += weights[words[index]!]!;
      shared += askedWeights[words[index]!]!;
    }
    start = end;
    return shared && shared / Math.sqrt(weight * askedWeight);
  });
}
