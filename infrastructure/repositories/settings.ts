import type { Policy } from '../../domain/gate/policy';
import type { SettingsRepository } from '../../domain/ports/repositories';
import type { Session } from '../sql/session';
import type { Statement } from '../sql/sql-builder';

const TABLE = 'foldgate_settings';
const ONLY_ROW = 1;

const selectCut: Statement = (builder) =>
  builder.db.selectFrom(TABLE).select('retained_from_ms').where('seq', '=', builder.parameter(1));

export class Settings implements SettingsRepository {
  constructor(private readonly session: Session) {}

  async retainedFromMs(): Promise<number> {
    const [row] = await this.session.prepared(selectCut, [ONLY_ROW]);
    return Number(row![0]);
  }

  async retainFrom(cutMs: number): Promise<void> {
    await this.session.run(
      this.session.builder.db
        .updateTable(TABLE)
        .set({ retained_from_ms: cutMs })
        .where('seq', '=', ONLY_ROW)
        .where('retained_from_ms', '<', cutMs),
    );
  }

  /** 0 for a database without foldgate's tables. */
  async schemaVersion(): Promise<number> {
    const { engine, schema } = this.session.builder;
    const [table] = await this.session.run(engine.schema.findTable(TABLE, schema));
    return table ? Number(await this.value('schema_version')) : 0;
  }

  async policy(): Promise<Policy> {
    return JSON.parse((await this.value('policy')) as string) as Policy;
  }

  private async value(column: 'schema_version' | 'policy'): Promise<unknown> {
    const [row] = await this.session.run(
      this.session.builder.db.selectFrom(TABLE).select(column).where('seq', '=', ONLY_ROW),
    );
    return row?.[0];
  }
}
