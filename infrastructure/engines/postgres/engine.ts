import {
  DummyDriver,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  sql,
} from 'kysely';
import type { Engine } from '../../sql/engine';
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
  planner: {
    unindexed: (column, type) =>
      sql`(${sql.ref(column)} ${type === 'text' ? sql`|| ''` : sql`+ 0`})`,
    // The planner may turn "exists" into a join that reads all of the table.
    hasRow: (table, condition) =>
      sql`((select 1 from ${table} where ${condition} limit 1) is not null)`,
  },
  explain,
  lockTable: (table, waitMs) => [
    sql`select set_config('lock_timeout', ${String(Math.ceil(waitMs))}, true)`,
    sql`lock table ${table} in share row exclusive mode`,
  ],
  // KEY SHARE conflicts only with an update that came after FOR UPDATE, so others are unaffected.
  guardRow: (table, intent) => [
    intent === 'change'
      ? sql`select from ${table} for update`
      : sql`select from ${table} where current_setting('transaction_isolation') <> 'read committed' for key share`,
  ],

  // FOR UPDATE locks nothing where there is no row, so the missing ones are inserted first.
  async lockOrCreate(keys, steps) {
    const [, rows] = await Promise.all([steps.createMissing(keys), steps.lock(keys)]);
    return rows;
  },
};
