import { DummyDriver, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import type { Engine } from '../../sql/engine';
import { batchSql } from './batch-sql';
import { explain } from './errors';
import { schemaSql } from './schema-sql';
import { transactionSql } from './transaction-sql';

export const sqlite: Engine = {
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  },
  batch: batchSql,
  transaction: transactionSql,
  schema: schemaSql,
  explain,
};
