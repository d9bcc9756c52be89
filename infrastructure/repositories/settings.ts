import type { Policy } from '../../domain/gate/policy';
import type { SettingsRepository, StoredSettings } from '../../domain/ports/feedback-repositories';
import { onlyRow, rowsHidden } from '../sql/errors';
import type { Session } from '../sql/session';
import { prepared, query } from '../sql/statements';
import { namesOf, type Tables } from '../sql/tables';

const TABLE = 'foldgate_settings';

const selectCurrent = prepared(({ db }) =>
  db.selectFrom(TABLE).select(['policy', 'retained_from_ms']),
);
// No "select *" here: SQLite's driver would keep the names of the columns from before a migration.
const selectVersion = query(({ db }) => db.selectFrom(TABLE).select(['schema_version', 'policy']));
export const selectSettings = query(({ db }) => db.selectFrom(TABLE).select(namesOf(TABLE)));

export const saveSettings = (values: Partial<Tables[typeof TABLE]>) =>
  query(({ db }) => db.updateTable(TABLE).set(values));

export const noteRemoved = (seq: number) =>
  query(({ db }) =>
    db.updateTable(TABLE).set('last_removed_seq', seq).where('last_removed_seq', '<', seq),
  );

/** A host's transaction may have an old snapshot. If the policy has changed since, `'rely'` fails. */
export function guardPolicy(session: Session, intent: 'rely' | 'change') {
  const { compiler } = session;
  const statements = compiler.engine.guardRow(compiler.table(TABLE), intent);
  return Promise.all(statements.map((statement) => session.write(query(() => statement))));
}

export class Settings implements SettingsRepository {
  constructor(private readonly session: Session) {}

  async get(): Promise<StoredSettings> {
    const row = onlyRow(await this.session.send(selectCurrent({})));
    return {
      policy: this.session.policyOf(row.policy),
      retainedFromMs: row.retained_from_ms,
    };
  }

  async assertAllVisible(): Promise<void> {
    const { findGuardedTables } = this.session.compiler.engine.schema;
    const tables =
      findGuardedTables &&
      (await this.session.send(query((compiler) => findGuardedTables(compiler.nameOf(TABLE)))));
    if (tables?.length) throw rowsHidden();
  }

  async retainFrom(cutMs: number, latestMs: number): Promise<void> {
    await this.session.write(
      query(({ db }) =>
        db
          .updateTable(TABLE)
          .set('retained_from_ms', cutMs)
          .where((where) =>
            where('retained_from_ms', '<', cutMs).or('retained_from_ms', '>', latestMs),
          ),
      ),
    );
  }

  async savePolicy(policy: Policy): Promise<void> {
    await guardPolicy(this.session, 'change');
    await this.session.write(saveSettings({ policy: JSON.stringify(policy) }));
  }

  /** Gives `undefined` for a database without foldgate's tables. */
  async stored(): Promise<{ schemaVersion: number; policy: Policy } | undefined> {
    const tables = await this.session.send(
      query(({ engine, schema }) => engine.schema.findTable(TABLE, schema)),
    );
    if (tables.length === 0) return undefined;
    const row = onlyRow(await this.session.send(selectVersion));
    return { schemaVersion: row.schema_version, policy: this.session.policyOf(row.policy) };
  }
}
