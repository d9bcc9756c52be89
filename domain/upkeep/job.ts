import type { Policy } from '../gate/policy';
import type { ReadAccess } from '../ports/read-access';
import type { SqlAccess } from '../ports/sql-access';
import { segmentsOf, type Span } from './span';

export interface Progress {
  readonly step: string;
  readonly done: number;
  /** Absent while it is not known. */
  readonly total?: number;
}

/** What a long job runs with. */
export interface Job {
  readonly access: SqlAccess;
  readonly reads: ReadAccess;
  readonly policy: Policy;
  readonly report: (progress: Progress) => void;
}

/** Walks the rows that a table has now, a segment at a time, and gives way between segments. */
export async function* walk(
  { reads, report }: Job,
  table: 'keys' | 'log' | 'claims' | 'serves',
): AsyncGenerator<Span> {
  const extent = await reads.read((readers) => readers[table].extent());
  for (const span of segmentsOf(extent)) {
    yield span;
    report({
      step: table,
      done: span.through - extent.after,
      total: extent.through - extent.after,
    });
    await reads.pause();
  }
}
