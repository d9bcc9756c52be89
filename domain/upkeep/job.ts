import type { Clock } from '../ports/clock';
import type { Cursor, Page } from '../ports/page';
import type { ReadAccess, Readers } from '../ports/read-access';
import type { SqlAccess } from '../ports/sql-access';

export interface Progress {
  readonly step: string;
  readonly done: number;
  /** Absent while it is not known. */
  readonly total?: number;
}

/** The rows that a copy made, by table. */
export type CopyCounts = Record<
  | 'keys'
  | 'events'
  | 'votes'
  | 'questionVotes'
  | 'remainders'
  | 'claims'
  | 'queries'
  | 'requests'
  | 'oldServes'
  | 'examples'
  | 'moves'
  | 'changes'
  | 'pins',
  number
>;

/** What a long job runs with. */
export interface Job {
  readonly access: SqlAccess;
  readonly reads: ReadAccess;
  readonly clock: Clock;
  readonly report: (progress: Progress) => void;
}

/** Walks the rows that a table has now, a page at a time, and yields to the event loop between pages. */
export async function* walk<Row>(
  reads: Pick<ReadAccess, 'read' | 'pause'>,
  read: (readers: Readers, cursor?: Cursor) => Promise<Page<Row>>,
): AsyncGenerator<Page<Row>> {
  let page: Page<Row> | undefined;
  do {
    const cursor: Cursor | undefined = page?.next;
    yield (page = await reads.read((readers) => read(readers, cursor)));
    await reads.pause();
  } while (!page.isLast);
}

/** As `walk`, but it gives only rows, and reports how far `step` has come. */
export async function* rowsOf<Row>(
  job: Job,
  step: string,
  read: (readers: Readers, cursor?: Cursor) => Promise<Page<Row>>,
): AsyncGenerator<Row[]> {
  for await (const { rows, done, total } of walk(job.reads, read)) {
    if (rows.length > 0) yield rows;
    if (total > 0) job.report({ step, done, total });
  }
}
