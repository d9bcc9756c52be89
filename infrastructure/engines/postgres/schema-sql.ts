import { sql, type ColumnDefinitionBuilder } from 'kysely';
import type { SchemaSql } from '../../sql/engine';

/** The bytes of "foldgate". */
const MIGRATION_LOCK = '7381237360553129061';

const identity = (column: ColumnDefinitionBuilder) =>
  column.generatedByDefaultAsIdentity().primaryKey();

export const schemaSql: SchemaSql = {
  types: { text: sql`text collate "C"`, integer: sql`bigint`, real: sql`double precision` },
  serial: identity,
  lastingSerial: identity,
  tableOptions: sql``,
  jsonRows: (values) => sql`json_agg(json_build_array(${values}))::text`,

  // Not to_regclass: its cache may not yet show a table that was created while we waited.
  findTable: (name, schema) =>
    sql`select 1 from pg_catalog.pg_tables where tablename = ${name} and ${
      schema === undefined
        ? sql`schemaname = any(current_schemas(false))`
        : sql`schemaname = ${schema}`
    }`,

  findGuardedTables: (table) => sql`
    select 1 from pg_catalog.pg_class
    where relnamespace = (select relnamespace from pg_catalog.pg_class where oid = to_regclass(${table}))
      and starts_with(relname, 'foldgate_') and relrowsecurity and row_security_active(oid)`,

  findMigration: sql`select 1 where not pg_try_advisory_xact_lock_shared(${sql.raw(MIGRATION_LOCK)})`,

  preamble(schema) {
    const lock = `select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
    if (schema === undefined) return [lock];
    // IF NOT EXISTS would ask for the right to create schemas even where this one is there.
    // The name needs no escaping: the options allow only letters, digits, "_" and "-".
    const isMissing = `not exists (select from pg_catalog.pg_namespace where nspname = '${schema}')`;
    return [lock, `do $$ begin if ${isMissing} then create schema "${schema}"; end if; end $$`];
  },

  // A changed row that still fits on its page needs no new index entries.
  leaveRoomForChanges: (table, fill = 50) => [
    sql`alter table ${sql.raw(table)} set (fillfactor = ${sql.lit(fill)})`,
  ],

  resumeSerial: (table, floor) => [
    sql`select setval(pg_get_serial_sequence(${sql.lit(table)}, 'seq'), greatest(max(seq), nullif(${sql.lit(floor)}, 0))) from ${sql.raw(table)}`,
  ],
};
