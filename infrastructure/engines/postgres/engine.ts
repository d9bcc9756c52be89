import {
  DummyDriver,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  sql,
} from 'kysely';
import type { Engine } from '../../sql/engine';
import { busy } from '../../sql/errors';
import { batchSql } from './batch-sql';
import { explain } from './errors';
import { hostSql } from './host-sql';
import { schemaSql } from './schema-sql';

export const postgres: Engine = {
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
  batch: batchSql,
  schema: schemaSql,
  host: hostSql,
  explain,
  lockTable: (table) => [sql`lock table ${table} in share row exclusive mode`],

  // FOR UPDATE locks nothing where there is no row, so the missing ones are inserted first.
  async lockOrCreate(keys, steps) {
    const [, rows] = await Promise.all([steps.createMissing(keys), steps.lock(keys)]);
    // Locking it now would come after the reads that were sent behind us, so the unit starts again.
    if (!rows.every((row) => row !== undefined)) throw busy('a key was erased while it was locked');
    return rows;
  },
};
