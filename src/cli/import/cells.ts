import { badData } from '../cli-error';
import type { Field } from './fields';
import { jsonIn } from './json-values';
import { UNDECODABLE, UNDECODABLE_PROBLEM } from './source';

/** How databases, programs and spreadsheets write "nothing". As an id, it would merge all such rows into one. */
const NO_VALUE =
  /^(|--?|\\N|N\/?A|n\/a|#N\/A|#NULL!|NaN|nan|NaT|None|NONE|none|nil|undefined|NULL|Null|null|[<([](NULL|null|NA|nil|None|none|not set)[>)\]])$/;
export const isNothing = (cell: string) => NO_VALUE.test(cell);

const OPTIONAL_TEXTS = new Set<Field>([
  'id',
  'actorId',
  'requestId',
  'askerId',
  'query',
  'embedding',
]);
const MAY_BE_NUMBERS = new Set<Field>(['query', 'signal', 'weight']);
const ROUNDED_NUMBER = /^-?\d[.,]\d+E\+\d+$/;

/** The value that a CSV's text stands for, in a field's column. */
export function valueOfCell(field: Field, cell: string): unknown {
  if (cell.includes(UNDECODABLE)) throw badData(UNDECODABLE_PROBLEM);
  if (!MAY_BE_NUMBERS.has(field) && ROUNDED_NUMBER.test(cell))
    throw badData(
      `${field} is ${cell}, a number that a spreadsheet has rounded. Export that column as text.`,
      field,
    );
  if (OPTIONAL_TEXTS.has(field) && isNothing(cell)) return undefined;
  return ['metadata', 'claim', 'moved', 'embedding'].includes(field) && /^[{[]/.test(cell)
    ? jsonIn(cell, field, field)
    : cell;
}

export function present(value: unknown): unknown {
  return value === null || value === '' ? undefined : value;
}

export function textOf(value: unknown): string | undefined {
  if (present(value) === undefined) return undefined;
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}

/** A whole number is taken as its digits. Anything else is left for the library to refuse. */
export function idOf(value: unknown): unknown {
  return typeof value === 'number' && /^-?\d+$/.test(String(value))
    ? String(value)
    : present(value);
}
