import { sql } from 'kysely';
import type { SchemaSql } from '../../sql/engine';

export const schemaSql: SchemaSql = {
  types: { text: sql`text`, integer: sql`integer`, real: sql`real` },
  serial: (column) => column.primaryKey(),
  lastingSerial: (column) => column.primaryKey().autoIncrement(),
  tableOptions: sql`strict`,
  findTable: (name) => sql`select 1 from sqlite_schema where type = 'table' and name = ${name}`,
  preamble: () => [],
  resumeSerial: () => [],
  // A commit writes whole pages for the few bytes that it changes. Only a new file takes the size.
  adopt: ['pragma page_size = 1024', 'pragma journal_mode = wal'],
  scrub: 'pragma wal_checkpoint(truncate)',
};
