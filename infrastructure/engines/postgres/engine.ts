import { DummyDriver, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import type { Engine } from '../../sql/engine';
import { batchSql } from './batch-sql';
import { explain } from './errors';
import { schemaSql } from './schema-sql';
import { transactionSql } from './transaction-sql';

export const postgres: Engine = {
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
  batch: batchSql,
  transaction: transactionSql,
  schema: schemaSql,
  explain,
};
