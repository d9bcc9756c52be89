import { quotedList } from '../../domain/quoted';

export { quoted } from '../../domain/quoted';

const NAMES_SHOWN = 30;

export const listOf = (names: readonly string[]) =>
  quotedList(
    names.map((name) => name.trim()),
    NAMES_SHOWN,
  );

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

/** Control characters, those that reorder or break a line, and the mark of undecodable bytes. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufffd]/gu;

/** Users' text, unable to move the cursor or change the terminal. Inside JSON it stays the same JSON. */
export function plain(text: string): string {
  return text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(plain(JSON.stringify(value)));
}

/** A URL given in the wrong place can come back in a message. */
export function printError(text: string): void {
  const redacted = text
    .replace(/(:\/+[^\s:/]*:).*@/g, '$1***@')
    .replace(/(password\s*=\s*)[^\s&]+/gi, '$1***');
  process.stderr.write(`${redacted.trimEnd().split('\n').map(plain).join('\n')}\n`);
}
