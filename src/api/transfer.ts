import type { LoggedEvent } from '../../domain/reading/logged-event';
import {
  importEvents,
  type ImportCounts,
  type InvalidRow,
} from '../../domain/upkeep/import-events';
import type { CopyCounts, Progress } from '../../domain/upkeep/job';
import { SqliteSpool } from '../../infrastructure/engines/sqlite/spool';
import { checkedBatches } from '../input/import-rows';
import { location, schemaName } from '../input/options';
import { checked, expected, fields, parse } from '../input/parse';
import { callback, dryRun, flag, jobOptions, onProgress } from '../input/values';
import type { Lifecycle } from '../lifecycle';
import type { FoldGateOptions } from '../options';
import type { Context } from './context';
import type { EventInput, GatedEventInput } from './recording';
import type { JobOptions } from './upkeep';

/** An event, an exported one, or a row that its source could not read. `line` is for messages. */
export type ImportRow =
  | (EventInput & Pick<GatedEventInput, 'mode' | 'claim'> & { requestId?: string; line?: number })
  | LoggedEvent
  | InvalidRow;

export interface ImportOptions extends JobOptions {
  /** Imports the valid rows, instead of refusing all because of some. */
  skipInvalid?: boolean;
  dryRun?: boolean;
  onInvalid?: (row: InvalidRow) => void;
  /**
   * Tells this source from others, for rows with neither id nor time. It is called after the last
   * row was read. Default: a hash of those rows.
   */
  sourceId?: () => string;
}

export type Destination = Pick<FoldGateOptions, 'database' | 'schema'>;

export interface Transfer {
  /** Checks all rows, then folds them in time order. Running it again adds nothing twice. */
  importEvents(
    rows: AsyncIterable<ImportRow> | Iterable<ImportRow>,
    options?: ImportOptions,
  ): Promise<ImportCounts>;
  /** An exact copy of one moment, into an empty database on either engine. */
  copyTo(destination: Destination, options?: JobOptions): Promise<CopyCounts>;
}

const iterable = checked<AsyncIterable<unknown>>((value) =>
  typeof value === 'object' && value && (Symbol.asyncIterator in value || Symbol.iterator in value)
    ? undefined
    : expected('iterable', value),
);
const importOptions = fields({
  skipInvalid: flag.default(false),
  dryRun,
  onInvalid: callback<ImportOptions['onInvalid']>().optional(),
  sourceId: callback<ImportOptions['sourceId']>().optional(),
  onProgress,
});
const destination = fields({ database: location, schema: schemaName });

export function transfer(
  context: Context,
  lifecycle: Lifecycle,
  copy: (destination: Destination, report: (progress: Progress) => void) => Promise<CopyCounts>,
): Transfer {
  const { writer, reads, clock } = context;
  return {
    async importEvents(rows, given = {}) {
      const { onProgress: report, ...options } = parse(importOptions, given, ['options']);
      const nowMs = clock.now();
      const batches = checkedBatches(parse(iterable, rows, ['rows']), nowMs);
      const spool = new SqliteSpool(nowMs, await reads.policy());
      try {
        return await importEvents(
          {
            ...context,
            ...options,
            report,
            spool,
            write: (events) => writer.write({ kind: 'record', events }),
          },
          lifecycle.untilIdleAtClose(batches),
        );
      } finally {
        spool.close();
      }
    },

    copyTo: (given, options = {}) =>
      copy(
        parse(destination, given, ['destination'], 'INVALID_CONFIG'),
        parse(jobOptions, options, ['options']).onProgress,
      ),
  };
}
