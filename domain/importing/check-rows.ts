import { FoldGateError, hasCode, type ErrorCode } from '../fold-gate-error';
import { assertWithinCap, eventIdentity, idInNamespace } from '../gate/feedback-event';
import { cutAt } from '../gate/retention';
import { isImplicit } from '../gate/signal';
import { freshness } from '../memory/trace';
import type { ImportSpool, SpooledRow } from '../ports/import-spool';
import { quoted } from '../quoted';
import { refusedField } from '../refusal';
import type { Job } from '../upkeep/job';
import { momentOfTime } from './row-identity';
import { placeOf, type ImportSource, type Sources } from './sources';
import type { StoredRows } from './stored-rows';

export interface InvalidRow {
  readonly line: number;
  readonly problem: string;
  /** The field at fault, if it is one field, and the kind of fault. */
  readonly field?: string | undefined;
  readonly code?: ErrorCode | undefined;
  readonly source?: ImportSource | undefined;
}

export type ReadRow =
  (Omit<SpooledRow, 'source' | 'notBeforeMs'> & { readonly source?: ImportSource }) | InvalidRow;

export interface CheckJob extends Job {
  readonly spool: ImportSpool;
  readonly stored: StoredRows;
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
  const nowMs = job.clock.now();
  const cutMs = cutAt(nowMs, retainedFromMs);
  const counts = { read: 0, deduped: 0, skipped: 0, invalid: 0, tooOld: 0 };
  const namespaces = new Set<string>();
  const lastResets = new Map<number, number>();
  const firstProblems: InvalidRow[] = [];

  /** Throws what is wrong with the row, if anything is. */
  function take(read: Exclude<ReadRow, InvalidRow>, stored: ReadonlyMap<string, string>): void {
    const { event, request, statedAtMs, line } = read;
    const source = sources.numberOf(read.source);
    const notBeforeMs = lastResets.get(source) ?? 0;
    const row = { event, request, statedAtMs, line, source, notBeforeMs };
    if (event.signal === 'reset') lastResets.set(source, Math.max(notBeforeMs, event.atMs));
    if (isImplicit(event.signal) && event.atMs < cutMs) return void (counts.skipped += 1);
    const storedIdentity = event.id && stored.get(idInNamespace(event));
    assertWithinCap(event, policy);
    if (storedIdentity && storedIdentity !== eventIdentity(event))
      throw idTaken(row, 'in the database');
    const first =
      event.id !== undefined && !storedIdentity
        ? spool.takeId(row, eventIdentity(event) + (request ? JSON.stringify(request.used) : ''))
        : undefined;
    if (first?.isSame === false)
      throw idTaken(row, `on ${placeOf({ ...first, source: sources.all[first.source] })}`);
    if (statedAtMs === undefined) sources.noteUntimed(row.source, event, policy);
    namespaces.add(event.namespace);
    if (isImplicit(event.signal) && freshness(event.atMs, nowMs, policy) === 0) counts.tooOld += 1;
    // Of equal events the earliest counts, so the fold finds those.
    if (storedIdentity || (request && first)) counts.deduped += 1;
    else spool.add(row, statedAtMs === undefined ? undefined : momentOfTime(statedAtMs));
  }

  for await (const rows of batches) {
    const withIds = rows
      .filter((row) => 'event' in row)
      .map(({ event }) => event)
      .filter(({ id }) => id !== undefined);
    const stored = await reads.read((readers) => job.stored.identitiesOf(readers, withIds));
    for (const row of rows) {
      const invalid = 'problem' in row ? row : orInvalid(row, () => take(row, stored));
      if (!invalid) continue;
      if (++counts.invalid <= PROBLEMS_IN_MESSAGE) firstProblems.push(invalid);
      job.onInvalid?.(invalid);
    }
    job.report({ step: 'checking', done: (counts.read += rows.length) });
    await reads.pause();
  }

  // Skipping every row would be an import that looks fine and stores nothing.
  if (counts.invalid > 0 && (!job.skipInvalid || counts.invalid === counts.read))
    throw refusal(counts, firstProblems);
  return { ...counts, namespaces };
}

/** Runs a check of one row, and turns its error into the row's problem. */
export function orInvalid<T>(
  { line, source }: Pick<InvalidRow, 'line' | 'source'>,
  check: () => T,
): T | InvalidRow {
  try {
    return check();
  } catch (error) {
    if (!hasCode(error, 'INVALID_INPUT') && !hasCode(error, 'ID_CONFLICT')) throw error;
    return { line, source, problem: error.message, field: error.field, code: error.code };
  }
}

function idTaken({ event, request }: SpooledRow, where: string): Error {
  const [field, what] = request ? ['requestId', 'profile, list, use'] : ['id', 'key, signal'];
  const problem = `${quoted(event.id!)} is used for another ${what} or actor ${where}.`;
  return refusedField('ID_CONFLICT', undefined, field, problem);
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
