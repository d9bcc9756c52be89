import { CODE_COUNT, CODE_LENGTH, codeAt } from '../question';

// Indexed by word code, and all zero between calls. Maps would make ranking several times slower.
const holders = new Uint32Array(CODE_COUNT);
const isAsked = new Uint8Array(CODE_COUNT);

/**
 * How like the asked words each list of `compared` words is, from 0 to 1: their cosine, in which a
 * word matters less the more of the `background` lists hold it. So no language needs a stop list.
 */
export function likenesses(
  asked: string,
  compared: readonly string[],
  background: readonly string[],
): number[] {
  const counted: number[] = [];
  for (const words of background) {
    for (let start = 0; start < words.length; start += CODE_LENGTH) {
      const code = codeAt(words, start);
      if (holders[code]!++ === 0) counted.push(code);
    }
  }
  const rarities = new Float64Array(background.length + 1);
  const rarityOf = (code: number) =>
    (rarities[holders[code]!] ||= Math.log((background.length + 2) / (holders[code]! + 1)));

  let askedWeight = 0;
  for (let start = 0; start < asked.length; start += CODE_LENGTH) {
    const code = codeAt(asked, start);
    askedWeight += rarityOf(code);
    isAsked[code] = 1;
    counted.push(code);
  }

  const result = compared.map((words) => {
    let [weight, shared] = [0, 0];
    for (let start = 0; start < words.length; start += CODE_LENGTH) {
      const code = codeAt(words, start);
      const rarity = rarityOf(code);
      weight += rarity;
      shared += isAsked[code]! * rarity;
    }
    return shared && shared / Math.sqrt(weight * askedWeight);
  });
  for (const code of counted) holders[code] = isAsked[code] = 0;
  return result;
}
