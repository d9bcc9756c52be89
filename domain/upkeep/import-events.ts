import { FoldGateError } from '../fold-gate-error';
import { quoted } from '../quoted';
import {
  assertWithinCap,
  eventBytes,
  eventIdentity,
  idInNamespace,
  type FeedbackEvent,
} from '../gate/feedback-event';
import type { GateOutcome } from '../gate/gate-outcome';
import { cutAt } from '../gate/retention';
import { orRefusal } from '../refusal';
import { isImplicit } from '../gate/signal';
import { MAX_BYTES_PER_CALL } from '../limits';
import type { ImportSpool, SpooledRow } from '../ports/import-spool';
import type { Job } from './job';

export interface InvalidRow {
  readonly line: number;
  readonly problem: string;
}

export type ImportCounts = Record<'read' | GateOutcome['kind'] | 'skipped' | 'invalid', number>;

export interface ImportJob extends Job {
  readonly spool: ImportSpool;
  readonly write: (events: FeedbackEvent[]) => Promise<GateOutcome[]>;
  readonly skipInvalid: boolean;
  readonly dryRun: boolean;
  readonly onInvalid?: (row: InvalidRow) => void;
  readonly sourceId?: () => string;
}

export const IMPORT_BATCH_SIZE = 1000;
const PROBLEMS_IN_MESSAGE = 10;

/** Checks every row before it writes any, then folds them in time order, in short units. */
export async function importEvents(
  job: ImportJob,
  batches: AsyncIterable<(SpooledRow | InvalidRow)[]>,
): Promise<ImportCounts> {
  const counts = await check(job, batches);
  if (job.dryRun) return counts;

  const total = counts.read - counts.skipped - counts.invalid;
  let done = 0;
  for (const events of job.spool.batches(IMPORT_BATCH_SIZE, job.sourceId?.())) {
    for (const call of withinByteLimit(events))
      for (const { kind } of await job.write(call)) counts[kind] += 1;
    job.report({ step: 'folding', done: (done += events.length), total });
  }
  return counts;
}

function* withinByteLimit(events: FeedbackEvent[]): Generator<FeedbackEvent[]> {
  let [start, bytes] = [0, 0];
  for (const [index, event] of events.entries()) {
    if ((bytes += eventBytes(event)) <= MAX_BYTES_PER_CALL) continue;
    yield events.slice(start, index);
    [start, bytes] = [index, eventBytes(event)];
  }
  yield events.slice(start);
}

async function check(
  job: ImportJob,
  batches: AsyncIterable<(SpooledRow | InvalidRow)[]>,
): Promise<ImportCounts> {
  const counts = {
    read: 0,
    folded: 0,
    clamped: 0,
    forcedZero: 0,
    superseded: 0,
    deduped: 0,
    skipped: 0,
    invalid: 0,
  };
  const firstProblems: InvalidRow[] = [];
  const refuse = (row: InvalidRow) => {
    if (++counts.invalid <= PROBLEMS_IN_MESSAGE) firstProblems.push(row);
    job.onInvalid?.(row);
  };
  const { retainedFromMs, policy } = await job.reads.read(({ settings }) => settings.get());
  const cutMs = cutAt(job.clock.now(), retainedFromMs);

  for await (const rows of batches) {
    const withIds = rows.flatMap((row) =>
      'event' in row && row.event.id !== undefined ? row.event : [],
    );
    const stored = await job.reads.read(({ log }) => log.identitiesOf(withIds));
    for (const row of rows) {
      if (!('event' in row)) refuse(row);
      else if (isImplicit(row.event.signal) && row.event.atMs < cutMs) counts.skipped += 1;
      else {
        const overweight = orRefusal(() => assertWithinCap(row.event, policy));
        const problem = overweight
          ? (overweight.error as Error).message
          : spoolUnlessIdTaken(row, stored, job.spool);
        if (problem) refuse({ line: row.line, problem });
      }
    }
    job.report({ step: 'checking', done: (counts.read += rows.length) });
    await job.reads.pause();
  }

  // Skipping every row would be an import that looks fine and stores nothing.
  if (counts.invalid > 0 && (!job.skipInvalid || counts.invalid === counts.read)) {
    throw refusal(counts, firstProblems);
  }
  return counts;
}

function spoolUnlessIdTaken(
  row: SpooledRow,
  stored: ReadonlyMap<string, string>,
  spool: ImportSpool,
): string | undefined {
  const { event } = row;
  const taken = (where: string) =>
    `id ${quoted(event.id!)} is used for another key, signal or actor ${where}.`;
  const identity = event.id && stored.get(idInNamespace(event));
  if (identity && identity !== eventIdentity(event)) return taken('in the database');
  const line = spool.add(row);
  return line === undefined ? undefined : taken(`on line ${line}`);
}

function refusal({ invalid, read }: ImportCounts, problems: readonly InvalidRow[]): FoldGateError {
  const lines = problems.map(({ line, problem }) => `  line ${line}: ${problem}`);
  if (invalid > problems.length) lines.push(`  and ${invalid - problems.length} more`);
  return new FoldGateError(
    'INVALID_INPUT',
    [
      `Nothing was imported: ${invalid} of ${read} rows ${invalid === 1 ? 'is' : 'are'} invalid.`,
      ...lines,
    ].join('\n'),
  );
}
