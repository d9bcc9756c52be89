import { sql } from 'kysely';
import { FoldGateError } from '../../domain/fold-gate-error';
import { newPolicy, type PolicyOptions } from '../../domain/gate/policy';
import { MIGRATIONS } from '../../migrations';
import type { MigrationContext } from '../../migrations/migration';
import { tablesMissing } from '../engines/driver-errors';
import { HostConnections, HostTransactionConnection } from '../engines/host/connections';
import type { HostKysely } from '../engines/host/host-kysely';
import { Settings } from '../repositories/settings';
import { IN_HOST_TRANSACTION, WRITE } from '../sql/frames';
import type { Session } from '../sql/session';
import type { SqlBuilder } from '../sql/sql-builder';
import { DEFAULT_LOCK_TIMEOUT_MS, Transactions } from '../sql/transactions';

export const SCHEMA_VERSION = MIGRATIONS.length;

/** The statements that take a database from one schema version to another. */
export function migrationStatements(
  builder: SqlBuilder,
  policy: PolicyOptions,
  from = 0,
  to = SCHEMA_VERSION,
): string[] {
  const context: MigrationContext = {
    db: builder.db as unknown as MigrationContext['db'],
    dialect: builder.engine.schema,
    policy: JSON.stringify(newPolicy(policy)),
  };
  const stamp = builder.db
    .updateTable('foldgate_settings')
    .set({ schema_version: sql.lit(to) })
    .where('seq', '=', sql.lit(1));
  const statements = MIGRATIONS.slice(from, to).flatMap((migration) =>
    migration.statements(context),
  );
  return [...statements, stamp].map((statement) => statement.compile().sql.trim());
}

/** Runs in a write transaction. The version is read under the lock: another process may have won. */
export async function migrate(
  session: Session,
  policy: PolicyOptions,
  to = SCHEMA_VERSION,
): Promise<void> {
  const { builder } = session;
  for (const statement of builder.engine.schema.preamble(builder.schema))
    await session.run(statement);
  const from = await new Settings(session).schemaVersion();
  if (from >= to) return;
  for (const statement of migrationStatements(builder, policy, from, to))
    await session.run(statement);
}

/** A host's migrator brings a transaction on PostgreSQL, and none on SQLite. */
export function migrateOnHost(
  db: HostKysely,
  builder: SqlBuilder,
  policy: PolicyOptions,
  to: number,
): Promise<void> {
  const [Source, frame] = db.isTransaction
    ? [HostTransactionConnection, IN_HOST_TRANSACTION]
    : [HostConnections, WRITE];
  const transactions = new Transactions(
    new Source(db, builder.engine),
    builder,
    DEFAULT_LOCK_TIMEOUT_MS,
  );
  return transactions.run(frame, (session) => migrate(session, policy, to));
}

export function assertCurrentSchema(schemaVersion: number): void {
  if (schemaVersion === SCHEMA_VERSION) return;
  if (schemaVersion === 0) throw tablesMissing();
  const remedy = schemaVersion > SCHEMA_VERSION ? 'Upgrade foldgate.' : 'Run `foldgate migrate`.';
  throw new FoldGateError(
    'SCHEMA_MISMATCH',
    `The database has schema version ${schemaVersion}, and this foldgate needs version ${SCHEMA_VERSION}. ${remedy}`,
    { schemaVersion },
  );
}
