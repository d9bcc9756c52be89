import type { FeedbackEvent } from '../gate/feedback-event';
import type { GateOutcome } from '../gate/gate-outcome';
import { IMPORT_BATCH_SIZE } from '../limits';
import type { ReadAccess } from '../ports/read-access';
import type { Sha256 } from '../ports/sha256';
import type { SqlAccess } from '../ports/sql-access';
import { isReset, retire, runsOf } from '../writing/retire';
import { checkRows, type CheckJob, type ReadRow } from './check-rows';
import { EarlierImports } from './earlier-imports';
import { Sources } from './sources';

export type ImportCounts = Record<'read' | GateOutcome['kind'] | 'skipped' | 'invalid', number>;

export interface ImportJob extends CheckJob {
  readonly sha256: Sha256;
  readonly dryRun: boolean;
  readonly actorId?: string;
  readonly sourceId?: () => string;
  /** Called only once the rows have passed, so that a refused import need create no database. */
  openDestination(): Promise<{
    reads: ReadAccess;
    access: SqlAccess;
    write: (events: FeedbackEvent[]) => Promise<GateOutcome[]>;
  }>;
}

/** Checks every row before it writes any, then folds the new ones in time order, in short units. */
export async function importEvents(
  job: ImportJob,
  batches: AsyncIterable<ReadRow[]>,
): Promise<ImportCounts> {
  const { spool, sha256 } = job;
  const sources = new Sources(sha256, job.sourceId);
  const { read, skipped, invalid, deduped, namespaces } = await checkRows(job, sources, batches);
  const outcomes = { folded: 0, clamped: 0, forcedZero: 0, superseded: 0, deduped: 0 };
  const counts = { read, ...outcomes, skipped, invalid };
  if (job.dryRun) return counts;

  const { reads, access, write } = await job.openDestination();
  const earlier = new EarlierImports(reads, spool, sources.identities(), sha256);
  counts.deduped = deduped + (await earlier.removeKnown(namespaces, job.actorId === undefined));
  let done = counts.deduped;
  for (const rows of spool.batches(IMPORT_BATCH_SIZE)) {
    for (const run of runsOf(rows.map((row) => earlier.withId(row)))) {
      const outcomes = await (isReset(run[0]!)
        ? access.atomicUnit((unit) => retire(unit, run, { evenIfBlank: true }))
        : write(run));
      for (const { kind } of outcomes) counts[kind] += 1;
    }
    job.report({ step: 'folding', done: (done += rows.length), total: read - skipped - invalid });
  }
  return counts;
}
