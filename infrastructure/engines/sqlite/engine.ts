import { DummyDriver, sql, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import type { Engine } from '../../sql/engine';
import { batchSql } from './batch-sql';
import { explain } from './errors';
import { hostSql } from './host-sql';
import { schemaSql } from './schema-sql';

export const sqlite: Engine = {
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  },
  batch: batchSql,
  schema: schemaSql,
  host: hostSql,
  planner: {
    unindexed: (column) => sql`+${sql.ref(column)}`,
    hasRow: (table, condition) => sql`exists (select 1 from ${table} where ${condition})`,
  },
  explain,
  lockTable: () => [],
  guardRow: () => [],

  // The unit holds the whole database, so a row that is missing now cannot appear.
  async lockOrCreate(keys, steps) {
    const found = await steps.lock(keys);
    if (found.every((row) => row !== undefined)) return found;
    const created = (await steps.create(keys.filter((_, index) => !found[index]))).reverse();
    return found.map((row) => row ?? created.pop()!);
  },
};
