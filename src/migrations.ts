import type { PolicyOptions } from '../domain/gate/policy';
import { migrate, migrationStatements } from '../infrastructure/database/migrator';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';
import { compilerFor, onHost } from '../infrastructure/engines/location';
import { DEFAULT_LOCK_TIMEOUT_MS } from '../infrastructure/sql/transactions';
import { MIGRATIONS } from '../migrations';
import { policy, schemaName } from './input/options';
import { fields, parse } from './input/parse';
import { oneOf } from './input/values';

export interface MigrationOptions {
  engine: 'sqlite' | 'postgres';
  schema?: string;
  /** The policy that a new database gets. */
  policy?: PolicyOptions;
}

const migrationOptions = fields({
  engine: oneOf(['sqlite', 'postgres']),
  schema: schemaName,
  policy,
});

function prepare(options: MigrationOptions) {
  const { engine, schema, policy } = parse(
    migrationOptions,
    options,
    ['options'],
    'INVALID_CONFIG',
  );
  return { compiler: compilerFor(engine, schema), policy };
}

/** The migrations by name, for the host's own Kysely `Migrator`. */
export function foldGateMigrations(
  options: MigrationOptions,
): Record<string, { up(db: HostKysely): Promise<void> }> {
  const { compiler, policy } = prepare(options);
  return Object.fromEntries(
    MIGRATIONS.map(({ name }, index) => [
      `foldgate_${name}`,
      {
        // A host's migrator brings a transaction on PostgreSQL, and none on SQLite.
        up: (db: HostKysely) =>
          onHost(db, compiler, DEFAULT_LOCK_TIMEOUT_MS).run('setUp', (session) =>
            migrate(session, policy, index + 1),
          ),
      },
    ]),
  );
}

/** The SQL that sets up a new database. Run it in one transaction. */
export function migrationSql(options: MigrationOptions): string {
  const { compiler, policy } = prepare(options);
  const statements = [
    ...compiler.engine.schema.preamble(compiler.schema),
    ...migrationStatements(compiler, policy),
  ];
  return statements.map((statement) => `${statement};\n`).join('');
}
