import type { PolicyOptions } from '../domain/gate/policy';
import { builderFor } from '../infrastructure/database/location';
import { migrateOnHost, migrationStatements } from '../infrastructure/database/migrator';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';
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
  return { builder: builderFor(engine, schema), policy };
}

/** The migrations by name, for the host's own Kysely `Migrator`. */
export function foldGateMigrations(
  options: MigrationOptions,
): Record<string, { up(db: HostKysely): Promise<void> }> {
  const { builder, policy } = prepare(options);
  return Object.fromEntries(
    MIGRATIONS.map(({ name }, index) => [
      `foldgate_${name}`,
      { up: (db: HostKysely) => migrateOnHost(db, builder, policy, index + 1) },
    ]),
  );
}

/** The SQL that sets up a new database. Run it in one transaction. */
export function migrationSql(options: MigrationOptions): string {
  const { builder, policy } = prepare(options);
  const statements = [
    ...builder.engine.schema.preamble(builder.schema),
    ...migrationStatements(builder, policy),
  ];
  return statements.map((statement) => `${statement};\n`).join('');
}
