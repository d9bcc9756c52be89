import type { PolicyOptions } from '../domain/gate/policy';
import { migrate, migrationStatements, SCHEMA_VERSION } from '../infrastructure/database/migrator';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';
import { compilerFor, onHost } from '../infrastructure/engines/location';
import { DEFAULT_LOCK_TIMEOUT_MS } from '../infrastructure/sql/transactions';
import { MIGRATIONS } from '../migrations';
import { policy, schemaName } from './input/options';
import { fields, parse } from './input/parse';
import { numberWhere, oneOf } from './input/values';

export interface MigrationOptions {
  engine: 'sqlite' | 'postgres';
  schema?: string | undefined;
  /** The policy that a new database gets. */
  policy?: PolicyOptions | undefined;
}

const migrationOptions = fields({
  engine: oneOf(['sqlite', 'postgres']),
  schema: schemaName,
  policy,
});

const sqlOptions = fields({
  ...migrationOptions.shape,
  from: numberWhere(
    `a schema version from 0 to ${SCHEMA_VERSION - 1}`,
    (version) => Number.isInteger(version) && version >= 0 && version < SCHEMA_VERSION,
  ).default(0),
});

/** The migrations by name, for the host's own Kysely `Migrator`. */
export function foldGateMigrations(
  options: MigrationOptions,
): Record<string, { up(db: HostKysely): Promise<void> }> {
  const { engine, schema, policy } = parse(
    migrationOptions,
    options,
    ['options'],
    'INVALID_CONFIG',
  );
  const compiler = compilerFor(engine, schema);
  return Object.fromEntries(
    MIGRATIONS.map(({ name }, index) => [
      `foldgate_${name}`,
      {
        // A host's migrator brings a transaction on PostgreSQL, and none on SQLite.
        up: (db: HostKysely) =>
          onHost(db, { compiler, lockTimeoutMs: DEFAULT_LOCK_TIMEOUT_MS }).run('setUp', (session) =>
            migrate(session, policy, index + 1),
          ),
      },
    ]),
  );
}

/** The SQL for a new database, or for one of schema version `from`. Run it in one transaction. */
export function migrationSql(options: MigrationOptions & { from?: number | undefined }): string {
  const { engine, schema, policy, from } = parse(
    sqlOptions,
    options,
    ['options'],
    'INVALID_CONFIG',
  );
  const compiler = compilerFor(engine, schema);
  const statements = [
    ...compiler.engine.schema.preamble(compiler.schema),
    ...migrationStatements(compiler, policy, from),
  ];
  return statements.map((statement) => `${statement};\n`).join('');
}
