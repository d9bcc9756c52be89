import type { Policy } from '../../domain/gate/policy';
import type { SettingsRepository } from '../../domain/ports/feedback-repositories';
import type { Session } from '../sql/session';
import { prepared, query } from '../sql/statements';

const TABLE = 'foldgate_settings';

const selectCut = prepared(({ db }) => db.selectFrom(TABLE).select('retained_from_ms'));
export const selectSettings = query(({ db }) => db.selectFrom(TABLE).selectAll());

export const raiseSetting = (column: 'retained_from_ms' | 'last_removed_seq', value: number) =>
  query(({ db }) => db.updateTable(TABLE).set(column, value).where(column, '<', value));

export class Settings implements SettingsRepository {
  constructor(private readonly session: Session) {}

  async retainedFromMs(): Promise<number> {
    return (await this.session.send(selectCut({})))[0]!.retained_from_ms;
  }

  async retainFrom(cutMs: number): Promise<void> {
    await this.session.send(raiseSetting('retained_from_ms', cutMs));
  }

  /** Nothing, for a database without foldgate's tables. */
  async stored(): Promise<{ schemaVersion: number; policy: Policy } | undefined> {
    const tables = await this.session.send(
      query(({ engine, schema }) => engine.schema.findTable(TABLE, schema)),
    );
    const [row] = tables.length > 0 ? await this.session.send(selectSettings) : [];
    return row && { schemaVersion: row.schema_version, policy: JSON.parse(row.policy) as Policy };
  }
}
