import { sql } from 'kysely';
import { FoldGateError } from '../../domain/fold-gate-error';
import { DEFAULT_POLICY, newPolicy, type PolicyOptions } from '../../domain/gate/policy';
import { MIGRATIONS } from '../../migrations';
import type { MigrationContext } from '../../migrations/migration';
import { selectSettings, Settings } from '../repositories/settings';
import type { Compiler } from '../sql/compiler';
import { plainSql } from '../sql/driver';
import { tablesMissing } from '../sql/errors';
import type { Session } from '../sql/session';
import { deriveRows } from './derive-rows';

export const SCHEMA_VERSION = MIGRATIONS.length;

/** The statements that take a database from one schema version to another. */
export function migrationStatements(
  compiler: Compiler,
  policy: PolicyOptions,
  from = 0,
  to = SCHEMA_VERSION,
): string[] {
  const context: MigrationContext = {
    db: compiler.db as unknown as MigrationContext['db'],
    dialect: compiler.engine.schema,
    nameOf: (table) => compiler.nameOf(table),
    // An existing database keeps its stored policy. The stated parts need not be a valid policy alone.
    policy: JSON.stringify(from === 0 ? newPolicy(policy) : {}),
    actorShare: policy.actorShare ?? DEFAULT_POLICY.actorShare,
  };
  const stamp = compiler.db
    .updateTable('foldgate_settings')
    .set({ schema_version: sql.lit(to) })
    .where('seq', '=', sql.lit(1));
  const statements = MIGRATIONS.slice(from, to).flatMap((migration) =>
    migration.statements(context),
  );
  return [...statements, stamp].map((statement) => compiler.compile(statement).sql.trim());
}

/** Runs in a write transaction. The version is read under the lock: another process may have won. */
export async function migrate(
  session: Session,
  policy: PolicyOptions,
  to = SCHEMA_VERSION,
): Promise<void> {
  const { compiler } = session;
  const run = async (statements: string[]) => {
    for (const text of statements) await session.send(() => plainSql(text));
  };
  await run(compiler.engine.schema.preamble(compiler.schema));
  const from = (await new Settings(session).stored())?.schemaVersion ?? 0;
  if (from < to) await run(migrationStatements(compiler, policy, from, to));
  if (await isUnfinished(session, Math.max(from, to))) await deriveRows(session);
}

/** Whether the tables are current, but still lack the values that SQL alone cannot make. */
export async function isUnfinished(session: Session, schemaVersion: number) {
  if (schemaVersion !== SCHEMA_VERSION) return false;
  return (await session.send(selectSettings))[0]!.lacks_questions === 1;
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
