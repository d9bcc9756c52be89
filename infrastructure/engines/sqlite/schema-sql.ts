import { sql } from 'kysely';
import type { SchemaSql } from '../../sql/engine';

export const schemaSql: SchemaSql = {
  types: { text: sql`text`, integer: sql`integer`, real: sql`real` },
  serial: (column) => column.primaryKey(),
  lastingSerial: (column) => column.primaryKey().autoIncrement(),
  tableOptions: sql`strict`,
  jsonRows: (values) => sql`json_group_array(json_array(${values}))`,
  findTable: (name) => sql`select 1 from sqlite_schema where type = 'table' and name = ${name}`,
  preamble: () => [],
  leaveRoomForChanges: () => [],
  resumeSerial: () => [],
};
