import type { Readable } from 'node:stream';

/** A file's rows as objects, whatever its format. */
export interface Table {
  /** In a CSV, all rows have the same columns, and every value is text. */
  readonly isCsv?: boolean;
  /** What the `line` of a row counts. */
  readonly unit: 'line' | 'row';
  /** Many at a time, because waiting for each row by itself would take as long as parsing it. */
  readonly rows: AsyncIterable<Iterable<TableRow>>;
}

export type TableRow = { line: number } & ({ values: object } | { problem: string });

/** A stream's objects, as many at a time as it has ready. */
export async function* readyIn<Item>(stream: Readable): AsyncGenerator<Item[]> {
  for await (const first of stream) {
    const items = [first as Item];
    while (stream.readableLength > 0) items.push(stream.read() as Item);
    yield items;
  }
}
