import type { Field } from './fields';
import type { Item } from './items';

/** A row's values, or those of one of its items. */
export interface Cells {
  /** Only the output of `foldgate export` has a column `mode`. */
  readonly isOfExport: boolean;
  readonly isCsv: boolean;
  /** As the file has it. */
  raw(field: Field): unknown;
  /** With nothing for an empty cell. */
  value(field: Field): unknown;
}

/** What a file's rows are: events, or the requests of a search log. */
export interface RowKind {
  readonly fields: readonly Field[];
  /** The first is what a CSV's header is known by. */
  readonly needed: readonly Field[];
  itemsOf(values: Item['values'], cells: Cells, pathOf: ReadonlyMap<Field, string>): Item[];
  /** The fields that only this kind has. Gives nothing for a row that is to be skipped. */
  rowOf(cells: Cells, idEnding: string): Record<string, unknown> | undefined;
}
