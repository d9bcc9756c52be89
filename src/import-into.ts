import { hasCode } from '../domain/fold-gate-error';
import type { ImportCounts } from '../domain/importing/import-events';
import { Database, type DatabaseOptions } from '../infrastructure/database/database';
import { IN_MEMORY } from '../infrastructure/engines/sqlite/driver';
import type { ImportOptions, ImportRows } from './api/importing';
import { parseOptions } from './input/options';
import { harmless } from './observer';
import type { FoldGateOptions } from './options';

/** As `importEvents`, but a database that is not there yet is created only once the rows have passed. */
export async function importInto(
  destination: FoldGateOptions,
  rows: ImportRows,
  options: ImportOptions = {},
): Promise<ImportCounts> {
  const { database: stated, clock, observer } = parseOptions(destination);
  const { onBatch, onOutcomes } = harmless(observer);
  const { ManualTransactionAccess } = await import('../infrastructure/access/manual-transaction');
  const { contextOf } = await import('./assemble');
  const { importing } = await import('./api/importing');
  const opened: Database[] = [];
  async function open(changes: Partial<DatabaseOptions> = {}) {
    const database = await Database.open({ ...stated, ...changes });
    opened.push(database);
    const access = new ManualTransactionAccess(database.transactions, onBatch);
    return contextOf(database.transactions, access, clock, onOutcomes);
  }

  try {
    const existing = await open({ migrate: false }).catch((error: unknown) => {
      if (!hasCode(error, 'SCHEMA_MISMATCH') || !stated.migrate) throw error;
      if (error.schemaVersion === 0) return undefined;
      if (options.dryRun) throw error;
      return open();
    });
    if (existing) return await importing(existing).importEvents(rows, options);
    const empty = await open({ database: IN_MEMORY, schema: undefined });
    return await importing(empty, undefined, open).importEvents(rows, options);
  } finally {
    for (const database of opened) await database.close();
  }
}
