import { FoldGateError } from '../../domain/fold-gate-error';
import type { GateOutcome } from '../../domain/gate/gate-outcome';
import type { InvalidRow, ReadRow } from '../../domain/importing/check-rows';
import { importRows, type RowCounts, type RowWriter } from '../../domain/importing/import-rows';
import type { ImportSource } from '../../domain/importing/sources';
import { STORED_EVENTS, storedRequests, type StoredRows } from '../../domain/importing/stored-rows';
import type { LoggedEvent } from '../../domain/reading/logged-event';
import { isReset, retire, runsOf } from '../../domain/writing/retire';
import { SqliteSpool } from '../../infrastructure/engines/sqlite/spool';
import { eventReader } from '../input/event-rows';
import { checkedBatches } from '../input/import-rows';
import { checked, expected, fields, parse } from '../input/parse';
import { requestReader } from '../input/request-rows';
import { callback, dryRun, flag, id, onProgress } from '../input/values';
import type { Lifecycle } from '../lifecycle';
import { sha256 } from '../sha256';
import type { Context } from './context';
import type { EventInput, GatedEventInput } from './recording';
import { RequestReplay } from './request-replay';
import type { RequestInput } from './serving';
import type { JobOptions } from './upkeep';

/** Where a row comes from, for messages. */
interface Placed {
  line?: number | undefined;
  source?: ImportSource | undefined;
}

/** An event, an exported one, or a row that its source could not read. */
export type ImportRow =
  | (EventInput &
      Pick<GatedEventInput, 'mode' | 'claim'> &
      Pick<LoggedEvent, 'askerId' | 'sharedBy' | 'queryErased'> &
      Placed & { requestId?: string | undefined })
  | LoggedEvent
  | InvalidRow;

/** One request of a search log. */
export interface RequestRow extends RequestInput, Placed {
  /** In the order shown. */
  shown: readonly string[];
  /** The ids of what was used, or a 0 or 1 for each target shown. */
  used: readonly string[] | readonly (number | boolean)[];
}

export type Rows<Row> = AsyncIterable<Row | InvalidRow> | Iterable<Row | InvalidRow>;

export type ImportCounts = RowCounts & Record<GateOutcome['kind'], number>;

export interface RequestImportCounts extends RowCounts {
  imported: number;
  /** The used targets in all valid rows, and those more that were left out because their row did not show them. */
  used: number;
  notShown: number;
}

export interface ImportOptions extends JobOptions {
  /** Imports the valid rows, instead of refusing all because of some. */
  skipInvalid?: boolean | undefined;
  dryRun?: boolean | undefined;
  /** The actor of every row. No row is then taken for one that was imported with no actor. */
  actorId?: string | undefined;
  onInvalid?: ((row: InvalidRow) => void) | undefined;
  /** The `id` of the source of rows that name none. Default: a hash of those that have no time. */
  sourceId?: (() => string) | undefined;
}

export interface RequestImportOptions extends ImportOptions {
  /** Both are for the rows that have none. */
  profileId?: string | undefined;
  namespace?: string | undefined;
}

export interface Importing {
  /** Checks all rows, then folds them in time order. Running it again adds nothing twice. */
  importEvents(rows: Rows<ImportRow>, options?: ImportOptions): Promise<ImportCounts>;
  /** The same for a search log. It teaches ranking and trust as live traffic would have. */
  importRequests(
    rows: Rows<RequestRow>,
    options?: RequestImportOptions,
  ): Promise<RequestImportCounts>;
}

const iterable = checked<AsyncIterable<unknown>>((value) =>
  typeof value === 'object' && value && (Symbol.asyncIterator in value || Symbol.iterator in value)
    ? undefined
    : expected('iterable', value),
);
const importFields = {
  skipInvalid: flag.default(false),
  dryRun,
  actorId: id.optional(),
  onInvalid: callback<ImportOptions['onInvalid']>().optional(),
  sourceId: callback<ImportOptions['sourceId']>().optional(),
  onProgress,
};
const importOptions = fields(importFields);
const requestImportOptions = fields({
  ...importFields,
  profileId: id.optional(),
  namespace: id.optional(),
});

/** The rows are checked against `context`, and then written to what `destination` gives. */
export function importing(
  context: Context,
  lifecycle?: Lifecycle,
  destination = () => Promise.resolve(context),
): Importing {
  async function run(
    { onProgress: report, ...options }: ReturnType<typeof importOptions.parse>,
    nowMs: number,
    batches: AsyncGenerator<ReadRow[]>,
    stored: StoredRows,
    writerTo: (to: Context) => RowWriter,
  ) {
    async function openDestination() {
      const to = await destination();
      return { reads: to.reads, writer: writerTo(to) };
    }
    const spool = new SqliteSpool(nowMs);
    try {
      const job = { ...context, ...options, report, spool, stored, sha256, openDestination };
      return await importRows(job, lifecycle?.untilIdleAtClose(batches) ?? batches);
    } finally {
      spool.close();
    }
  }

  return {
    async importEvents(rows, given = {}) {
      const [options, nowMs] = [parse(importOptions, given, ['options']), context.clock.now()];
      const batches = checkedBatches(
        parse(iterable, rows, ['rows']),
        eventReader(nowMs, options.actorId),
      );
      const outcomes = { folded: 0, clamped: 0, forcedZero: 0, superseded: 0, deduped: 0 };
      const counts = await run(options, nowMs, batches, STORED_EVENTS, (to) => ({
        async write(rows) {
          for (const events of runsOf(rows.map(({ event }) => event))) {
            const folded = await (isReset(events[0]!)
              ? to.access.atomicUnit((unit) => retire(unit, events, { evenIfBlank: true }))
              : to.writer.write({ kind: 'record', events }));
            for (const { kind } of folded) outcomes[kind] += 1;
          }
        },
      }));
      return together(counts, outcomes);
    },

    async importRequests(rows, given = {}) {
      const [options, nowMs] = [
        parse(requestImportOptions, given, ['options']),
        context.clock.now(),
      ];
      const read = requestReader(nowMs, options.actorId, options);
      const written = { imported: 0, used: 0, notShown: 0, deduped: 0 };
      const batches = withShownUses(checkedBatches(parse(iterable, rows, ['rows']), read), written);
      const counts = await run(
        options,
        nowMs,
        batches,
        storedRequests(sha256),
        (to) => new RequestReplay(to, written),
      );
      return together(counts, written);
    },
  };
}

/** A duplicate may be found when it is checked, or only when it is written. */
function together<Written extends { deduped: number }>(
  { read, ...checked }: RowCounts,
  written: Written,
) {
  return { read, ...written, ...checked, deduped: checked.deduped + written.deduped };
}

/** A few stray clicks are in any log. */
const STRAY_USES = 10;

/** Drops the uses of what was not shown. If most are such, it refuses the log: a second import could not put that right. */
async function* withShownUses(
  batches: AsyncIterable<ReadRow[]>,
  counts: Record<'used' | 'notShown', number>,
) {
  for await (const rows of batches) {
    for (const row of rows) {
      if (!('event' in row)) continue;
      const { targetIds, used } = row.request!;
      const shown = new Set(targetIds);
      const kept = used.filter((targetId) => shown.has(targetId));
      counts.used += kept.length;
      counts.notShown += used.length - kept.length;
      Object.assign(row.request!, { used: kept });
    }
    yield rows;
  }
  if (counts.notShown <= Math.max(counts.used, STRAY_USES)) return;
  throw new FoldGateError(
    'INVALID_INPUT',
    `Nothing was imported: ${counts.notShown} of ${counts.used + counts.notShown} used targets are not among those that their row showed. used must list ids as shown spells them, not positions or counts.`,
    { field: 'used' },
  );
}
