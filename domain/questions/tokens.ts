/** These scripts put no spaces between words. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;

/** Such as the soft hyphen. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** The time that `normalize` takes grows with the square of a run of combining marks. */
const EXCESS_MARKS = /([\p{M}\p{Grapheme_Extend}]{30})[\p{M}\p{Grapheme_Extend}]+/gu;
/** Apostrophes, and the dot that a Turkish capital I leaves behind in lower case. */
const IGNORED = /['’ʼ]|(?<=i)\u0307/g;

const PUNCTUATION = String.raw`\p{Terminal_Punctuation}\p{Quotation_Mark}¿¡–—`;
/** Punctuation that leads into more text is a symbol, as in `!=`, `.NET`, `3.14` and `1,5`. */
const SYMBOLIC = String.raw`[.:!?]{1,3}(?=[^\s\p{Pe}${PUNCTUATION}${UNSPACED}])|(?<=\p{N}),(?=\p{N})`;
/** The hyphen of `sign-in` only stands for a space. */
const SKIPPED = String.raw`[${PUNCTUATION}]|(?<=[\p{L}\p{M}])[\-‐](?=\p{L})`;
const WORD = String.raw`[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]+`;
const TOKEN = new RegExp(String.raw`${SYMBOLIC}|(${SKIPPED})|${WORD}|\S\p{M}*`, 'gv');

/**
 * A query's words and symbols in order, without case, spacing and sentence punctuation. In a script
 * without spaces, each character is a token.
 */
export function tokensOf(query: string): string[] {
  const text = query
    .replace(INVISIBLE, '')
    .replace(EXCESS_MARKS, '$1')
    .normalize('NFKC')
    .toLowerCase()
    .replace(IGNORED, '')
    // Ending in upper case also joins ß with ss, and the two Greek sigmas.
    .toUpperCase();
  const tokens: string[] = [];
  for (const [token, skipped] of text.matchAll(TOKEN)) if (!skipped) tokens.push(token);
  // A query such as "???" has only its punctuation to tell it from others.
  return tokens.length > 0 ? tokens : [text.replace(/\s/g, '')];
}
