import { hasCode } from '../domain/fold-gate-error';
import { Database, type DatabaseOptions } from '../infrastructure/database/database';
import { IN_MEMORY } from '../infrastructure/engines/sqlite/driver';
import type { Importing } from './api/importing';
import { parseOptions } from './input/options';
import { harmless } from './observer';
import type { FoldGateOptions } from './options';

/** An import changes the keys that it ranks, so a large cache would hold little but stale ones. */
const BYTES_FOR_KEYS = 4 * 1024 * 1024;

/** As `importEvents`, but a database that is not there yet is created only once the rows have passed. */
export function importInto(
  destination: FoldGateOptions,
  ...[rows, options]: Parameters<Importing['importEvents']>
) {
  return into(destination, options?.dryRun, (to) => to.importEvents(rows, options));
}

/** The same for `importRequests`. */
export function importRequestsInto(
  destination: FoldGateOptions,
  ...[rows, options]: Parameters<Importing['importRequests']>
) {
  return into(destination, options?.dryRun, (to) => to.importRequests(rows, options));
}

async function into<Counts>(
  destination: FoldGateOptions,
  dryRun: boolean | undefined,
  run: (to: Importing) => Promise<Counts>,
): Promise<Counts> {
  const { database: stated, clock, observer } = parseOptions(destination);
  const { onBatch, onOutcomes } = harmless(observer);
  const { ManualTransactionAccess } = await import('../infrastructure/access/manual-transaction');
  const { newCaches } = await import('../infrastructure/access/reads');
  const { contextOf } = await import('./assemble');
  const { importing } = await import('./api/importing');
  const opened: Database[] = [];
  async function open(changes: Partial<DatabaseOptions> = {}) {
    const database = await Database.open({ ...stated, ...changes });
    opened.push(database);
    const access = new ManualTransactionAccess(database.transactions, onBatch);
    return contextOf(database.transactions, access, clock, onOutcomes, newCaches(BYTES_FOR_KEYS));
  }

  try {
    const existing = await open({ migrate: false }).catch((error: unknown) => {
      if (!hasCode(error, 'SCHEMA_MISMATCH') || !stated.migrate) throw error;
      if (error.schemaVersion === 0) return undefined;
      if (dryRun) throw error;
      return open();
    });
    if (existing) return await run(importing(existing));
    const empty = await open({ database: IN_MEMORY, schema: undefined });
    return await run(importing(empty, undefined, open));
  } finally {
    for (const database of opened) await database.close();
  }
}
