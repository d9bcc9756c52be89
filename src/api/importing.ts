import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import type { InvalidRow } from '../../domain/importing/check-rows';
import { importEvents, type ImportCounts } from '../../domain/importing/import-events';
import type { ImportSource } from '../../domain/importing/sources';
import type { LoggedEvent } from '../../domain/reading/logged-event';
import { SqliteSpool } from '../../infrastructure/engines/sqlite/spool';
import { checkedBatches } from '../input/import-rows';
import { checked, expected, fields, parse } from '../input/parse';
import { callback, dryRun, flag, id, onProgress } from '../input/values';
import type { Lifecycle } from '../lifecycle';
import { sha256 } from '../sha256';
import type { Context } from './context';
import type { EventInput, GatedEventInput } from './recording';
import type { JobOptions } from './upkeep';

/** An event, an exported one, or a row that its source could not read. `line` is for messages. */
export type ImportRow =
  | (EventInput &
      Pick<GatedEventInput, 'mode' | 'claim'> &
      Pick<LoggedEvent, 'askerId' | 'sharedBy' | 'queryErased'> & {
        requestId?: string | undefined;
        line?: number | undefined;
        source?: ImportSource | undefined;
      })
  | LoggedEvent
  | InvalidRow;

export type ImportRows = AsyncIterable<ImportRow> | Iterable<ImportRow>;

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

export interface Importing {
  /** Checks all rows, then folds them in time order. Running it again adds nothing twice. */
  importEvents(rows: ImportRows, options?: ImportOptions): Promise<ImportCounts>;
}

const iterable = checked<AsyncIterable<unknown>>((value) =>
  typeof value === 'object' && value && (Symbol.asyncIterator in value || Symbol.iterator in value)
    ? undefined
    : expected('iterable', value),
);
const importOptions = fields({
  skipInvalid: flag.default(false),
  dryRun,
  actorId: id.optional(),
  onInvalid: callback<ImportOptions['onInvalid']>().optional(),
  sourceId: callback<ImportOptions['sourceId']>().optional(),
  onProgress,
});

/** The rows are checked against `context`, and then written to what `destination` gives. */
export function importing(
  context: Context,
  lifecycle?: Lifecycle,
  destination = () => Promise.resolve(context),
): Importing {
  async function openDestination() {
    const { reads, access, writer } = await destination();
    return {
      reads,
      access,
      write: (events: FeedbackEvent[]) => writer.write({ kind: 'record', events }),
    };
  }

  return {
    async importEvents(rows, given = {}) {
      const { onProgress: report, ...options } = parse(importOptions, given, ['options']);
      const nowMs = context.clock.now();
      const batches = checkedBatches(parse(iterable, rows, ['rows']), nowMs, options.actorId);
      const spool = new SqliteSpool(nowMs);
      try {
        const job = { ...context, ...options, report, spool, sha256, openDestination };
        return await importEvents(job, lifecycle?.untilIdleAtClose(batches) ?? batches);
      } finally {
        spool.close();
      }
    },
  };
}
