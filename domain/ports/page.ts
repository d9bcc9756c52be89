declare const opaque: unique symbol;

/** A place in a table. Only the repository that made it can read it. */
export interface Cursor {
  readonly [opaque]: true;
}

/** A part of a table that is small enough for one short unit. It may hold no matching row. */
export interface Page<Row> {
  readonly rows: Row[];
  /** The cursor of the next page. After the last page, it leads to the rows that have been added since. */
  readonly next: Cursor;
  readonly isLast: boolean;
  /** Progress through the table: `done` of `total`, in no particular unit. */
  readonly done: number;
  readonly total: number;
}
