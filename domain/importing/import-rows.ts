import { IMPORT_BATCH_SIZE } from '../limits';
import type { ImportSpool, SpooledRow } from '../ports/import-spool';
import type { ReadAccess } from '../ports/read-access';
import type { Sha256 } from '../ports/sha256';
import { checkRows, type CheckJob, type ReadRow } from './check-rows';
import { EarlierImports } from './earlier-imports';
import { Sources } from './sources';

export interface RowCounts {
  read: number;
  deduped: number;
  skipped: number;
  invalid: number;
  /** Only if there are any: implicit rows that ranking no longer remembers, at their age. */
  tooOld?: number;
}

export interface RowWriter {
  /** The spool then has just the rows that will be written. */
  lookAhead?(spool: ImportSpool): Promise<void>;
  /** Each row's event has an id. */
  write(rows: SpooledRow[]): Promise<void>;
}

export interface ImportJob extends CheckJob {
  readonly sha256: Sha256;
  readonly dryRun: boolean;
  readonly actorId?: string;
  readonly sourceId?: () => string;
  /** Called only once the rows have passed, so that a refused import need create no database. */
  openDestination(): Promise<{ reads: ReadAccess; writer: RowWriter }>;
}

/** Checks every row before it writes any, then writes the new ones in time order, in short units. */
export async function importRows(
  job: ImportJob,
  batches: AsyncIterable<ReadRow[]>,
): Promise<RowCounts> {
  const { spool, sha256 } = job;
  const sources = new Sources(sha256, job.sourceId);
  const { namespaces, tooOld, ...checked } = await checkRows(job, sources, batches);
  const counts = { ...checked, ...(tooOld > 0 && { tooOld }) };
  if (job.dryRun) return { ...counts, deduped: 0 };

  const { reads, writer } = await job.openDestination();
  const earlier = new EarlierImports(reads, job.stored, spool, sources.identities(), sha256);
  counts.deduped += await earlier.removeKnown(namespaces, job.actorId === undefined);
  await writer.lookAhead?.(spool);
  const total = counts.read - counts.skipped - counts.invalid;
  let done = counts.deduped;
  for (const rows of spool.batches(IMPORT_BATCH_SIZE)) {
    await writer.write(rows.map((row) => Object.assign(row, { event: earlier.withId(row) })));
    job.report({ step: 'folding', done: (done += rows.length), total });
  }
  return counts;
}
