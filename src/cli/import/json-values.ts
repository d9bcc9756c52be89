import { parse } from 'lossless-json';
import { badData } from '../cli-error';

export const MAX_DEPTH = 100;
export const TOO_DEEP = `is nested deeper than ${MAX_DEPTH} levels.`;

export const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null;

/** A large number that a double would change stays the text that it was written as. */
function numberOf(digits: string): number | string {
  const value = Number(digits);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER || String(value) === digits ? value : digits;
}

function fitsIn(levels: number, value: unknown): boolean {
  if (!isObject(value)) return true;
  return levels > 0 && Object.values(value).every((inner) => fitsIn(levels - 1, inner));
}

/** `what` is how a message calls the text. */
export function jsonIn(text: string, what: string, field?: string): unknown {
  try {
    const value = parse(text, null, numberOf);
    if (fitsIn(MAX_DEPTH, value)) return value;
  } catch (error) {
    // The parser runs out of stack only far past the limit.
    if (!(error instanceof RangeError))
      throw badData(`${what} is not valid JSON: ${(error as Error).message}.`, field);
  }
  throw badData(`${what} ${TOO_DEEP}`, field);
}
