import { badData } from '../cli-error';
import type { Field } from './columns';
import { jsonIn } from './json-values';
import { UNDECODABLE, UNDECODABLE_PROBLEM } from './source';

/** How databases and spreadsheets write "nobody". As an id, it would merge all such rows into one. */
const NO_VALUE = new Set(['NULL', 'null', '\\N', 'NA', 'N/A', 'n/a', '#N/A', 'NaN', 'nan', 'None']);
const OPTIONAL_TEXTS = new Set<Field>(['id', 'actorId', 'requestId', 'askerId', 'query']);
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
  if (OPTIONAL_TEXTS.has(field) && NO_VALUE.has(cell)) return undefined;
  return ['metadata', 'claim', 'moved'].includes(field) && /^[{[]/.test(cell)
    ? jsonIn(cell, field, field)
    : cell;
}
