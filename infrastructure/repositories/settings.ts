import type { Policy } from '../../domain/gate/policy';
import type { SettingsRepository } from '../../domain/ports/repositories';
import type { Session } from '../sql/session';
import type { ColumnName } from '../sql/tables';

const TABLE = 'foldgate_settings';
const ONLY_ROW = 1;

export class Settings implements SettingsRepository {
  constructor(private readonly session: Session) {}

  async retainedFromMs(): Promise<number> {
    return Number(await this.value('retained_from_ms'));
  }

  retainFrom(cutMs: number): Promise<void> {
    return this.raise('retained_from_ms', cutMs);
  }

  /** Keeps the number of a removed log row from being given out again. */
  noteRemoved(seq: number): Promise<void> {
    return this.raise('last_removed_seq', seq);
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

  private async raise(column: ColumnName<typeof TABLE>, value: number): Promise<void> {
    await this.session.run(
      this.session.builder.db
        .updateTable(TABLE)
        .set({ [column]: value })
        .where('seq', '=', ONLY_ROW)
        .where(column, '<', value),
    );
  }

  private async value(column: ColumnName<typeof TABLE>): Promise<unknown> {
    const [row] = await this.session.run(
      this.session.builder.db.selectFrom(TABLE).select(column).where('seq', '=', ONLY_ROW),
    );
    return row?.[0];
  }
}
