import { FoldGateError } from '../fold-gate-error';
import {
  assertWithinCap,
  eventIdentity,
  idInNamespace,
  type FeedbackEvent,
} from '../gate/feedback-event';
import { cutAt } from '../gate/retention';
import { isImplicit } from '../gate/signal';
import type { ImportSpool, SpooledRow } from '../ports/import-spool';
import { quoted } from '../quoted';
import { orRefusal } from '../refusal';
import type { Job } from '../upkeep/job';
import { momentOfTime } from './row-identity';
import { placeOf, type ImportSource, type Sources } from './sources';

export interface InvalidRow {
  readonly line: number;
  readonly problem: string;
  readonly source?: ImportSource | undefined;
}

export type ReadRow =
  (Omit<SpooledRow, 'source' | 'notBeforeMs'> & { readonly source?: ImportSource }) | InvalidRow;

export interface CheckJob extends Job {
  readonly spool: ImportSpool;
  readonly skipInvalid: boolean;
  readonly onInvalid?: (row: InvalidRow) => void;
}

const PROBLEMS_IN_MESSAGE = 10;

/** Puts the rows that are to be written into the spool, or refuses the import. */
export async function checkRows(
  job: CheckJob,
  sources: Sources,
  batches: AsyncIterable<ReadRow[]>,
) {
  const { reads, spool } = job;
  const { retainedFromMs, policy } = await reads.read(({ settings }) => settings.get());
  const cutMs = cutAt(job.clock.now(), retainedFromMs);
  const counts = { read: 0, skipped: 0, invalid: 0, deduped: 0 };
  const namespaces = new Set<string>();
  const lastResets = new Map<number, number>();
  const firstProblems: InvalidRow[] = [];

  function problemOf(row: SpooledRow, storedIdentity: string | undefined): string | undefined {
    const { event } = row;
    const overweight = orRefusal(() => assertWithinCap(event, policy));
    if (overweight) return (overweight.error as Error).message;
    if (event.id === undefined || storedIdentity === eventIdentity(event)) return undefined;
    if (storedIdentity) return idTaken(event, 'in the database');
    const rival = spool.rivalOf(row);
    return (
      rival && idTaken(event, `on ${placeOf({ ...rival, source: sources.all[rival.source] })}`)
    );
  }

  /** Gives what is wrong with the row, if anything is. */
  function take(read: ReadRow, stored: ReadonlyMap<string, string>): string | undefined {
    if ('problem' in read) return read.problem;
    const { event, statedAtMs, line } = read;
    const source = sources.numberOf(read.source);
    const row = { event, statedAtMs, line, source, notBeforeMs: lastResets.get(source) ?? 0 };
    if (event.signal === 'reset') lastResets.set(source, Math.max(row.notBeforeMs, event.atMs));
    if (isImplicit(event.signal) && event.atMs < cutMs) return void (counts.skipped += 1);
    const storedIdentity = event.id && stored.get(idInNamespace(event));
    const problem = problemOf(row, storedIdentity);
    if (problem) return problem;
    if (statedAtMs === undefined) sources.noteUntimed(row.source, event, policy);
    namespaces.add(event.namespace);
    if (storedIdentity) counts.deduped += 1;
    else spool.add(row, statedAtMs === undefined ? undefined : momentOfTime(statedAtMs));
    return undefined;
  }

  for await (const rows of batches) {
    const withIds = rows
      .filter((row) => 'event' in row)
      .map(({ event }) => event)
      .filter(({ id }) => id !== undefined);
    const stored = await reads.read(({ log }) => log.identitiesOf(withIds));
    for (const row of rows) {
      const problem = take(row, stored);
      if (problem === undefined) continue;
      const { line, source } = row;
      const invalid = { line, problem, ...(source && { source }) };
      if (++counts.invalid <= PROBLEMS_IN_MESSAGE) firstProblems.push(invalid);
      job.onInvalid?.(invalid);
    }
    job.report({ step: 'checking', done: (counts.read += rows.length) });
    await reads.pause();
  }

  // Skipping every row would be an import that looks fine and stores nothing.
  if (counts.invalid > 0 && (!job.skipInvalid || counts.invalid === counts.read))
    throw refusal(counts, firstProblems);
  return { ...counts, namespaces, isInTimeOrder: lastResets.size === 0 };
}

function idTaken({ id }: FeedbackEvent, where: string): string {
  return `id ${quoted(id!)} is used for another key, signal or actor ${where}.`;
}

function refusal(
  { invalid, read }: Record<'invalid' | 'read', number>,
  problems: readonly InvalidRow[],
): FoldGateError {
  const lines = problems.map((row) => `  ${placeOf(row)}: ${row.problem}`);
  if (invalid > problems.length) lines.push(`  and ${invalid - problems.length} more`);
  return new FoldGateError(
    'INVALID_INPUT',
    [
      `Nothing was imported: ${invalid} of ${read} rows ${invalid === 1 ? 'is' : 'are'} invalid.`,
      ...lines,
    ].join('\n'),
  );
}
