import { badData } from '../cli-error';
import { idOf, isNothing } from './cells';
import { REQUEST_FIELDS } from './fields';
import { assertOneId, itemsIn, listIn } from './lists';
import type { Cells, RowKind } from './row-kind';

const MARKS = new Map([
  ...['1', '1.0', 'true'].map((text) => [text, true] as const),
  // A path through a list gives nothing for an item that lacks it.
  ...['0', '0.0', 'false', 'undefined'].map((text) => [text, false] as const),
]);

const PYTHONS_MARKS = /^\[(\s*(True|False),?)+\s*\]$/;

export function requestRows(separator: string | undefined): RowKind {
  /** Whether `used` has had marks or ids, in the rows where that was clear. */
  let hasHadMarks: boolean | undefined;

  function listOf(cells: Cells, field: 'shown' | 'used'): unknown[] {
    const value = cells.value(field) ?? [];
    if (typeof value !== 'string') return [value].flat().map(idOf);
    if (isNothing(value)) return [];
    if (separator) return itemsIn(value, separator).map(idOf);
    const list = listIn(
      value.replace(PYTHONS_MARKS, (marks) => marks.toLowerCase()),
      field,
    );
    if (list === value && separator === undefined) assertOneId(value, field, { isOfLists: true });
    return [list].flat().map(idOf);
  }

  /** 0 and 1 are marks, unless they can only be ids. */
  function marksOrIds(used: unknown[], shown: unknown[]): unknown[] {
    const marks = used.map((item) => MARKS.get(String(item).toLowerCase()));
    if (used.length === 0) return used;
    const mayBeIds = new Set(used).size === used.length && used.every((id) => shown.includes(id));
    if (marks.includes(undefined) && used.includes('0') && !shown.includes('0'))
      throw badData('used has other numbers beside 0 and 1. Counts and grades cannot be imported.');
    if (marks.includes(undefined) || !mayBeIds || used.length !== shown.length)
      hasHadMarks = !marks.includes(undefined) && !mayBeIds;
    else if (hasHadMarks === undefined && marks.includes(false))
      throw badData(
        'used could be ids, or a 0 or 1 for each target shown. Write such marks as true and false.',
      );
    return hasHadMarks ? marks : used;
  }

  return {
    fields: REQUEST_FIELDS,
    needed: ['shown', 'used'],
    itemsOf: (values) => [{ values, idEnding: '' }],
    rowOf(cells) {
      if (cells.raw('shown') === undefined) throw badData('it does not say what was shown.');
      const shown = listOf(cells, 'shown');
      return { shown, used: marksOrIds(listOf(cells, 'used'), shown) };
    },
  };
}
