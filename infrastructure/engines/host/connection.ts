import { CompiledQuery } from 'kysely';
import type { BoundSql, Connection } from '../../sql/driver';
import { columnsOf, TABLES, type TableName } from '../../sql/tables';
import type { HostKysely } from './host-kysely';

/** A host's driver may give a 64-bit integer as text or as a bigint. */
const NUMBER_COLUMNS = new Set([
  ...Object.keys(TABLES)
    .flatMap((table) => columnsOf(table as TableName))
    .flatMap(({ name, type }) => (type === 'text' ? [] : name)),
  ...['input', 'first', 'last', 'count'],
]);

/** A connection that the host's Kysely lends. It takes one statement at a time. */
export class HostConnection implements Connection {
  private pending: Promise<unknown> | undefined;

  /** `onProgress` is called before each statement, and may throw to stop it. */
  constructor(
    private readonly db: HostKysely,
    private readonly onProgress?: () => void,
  ) {}

  /** A statement sent behind one that fails, fails with it. */
  async run(sql: BoundSql): Promise<object[]> {
    const turn = this.pending ? this.pending.then(() => this.execute(sql)) : this.execute(sql);
    this.pending = turn;
    try {
      return await turn;
    } finally {
      if (this.pending === turn) this.pending = undefined;
    }
  }

  private async execute({ text, runs }: BoundSql): Promise<object[]> {
    const all: object[] = [];
    for (const parameters of runs) {
      this.onProgress?.();
      const { rows } = await this.db.executeQuery(
        CompiledQuery.raw(text, [...parameters]) as never,
      );
      for (const row of rows as object[]) all.push(withNumbers({ ...row }));
    }
    return all;
  }
}

function withNumbers(row: Record<string, unknown>): object {
  for (const name in row)
    if (row[name] !== null && NUMBER_COLUMNS.has(name)) row[name] = Number(row[name]);
  return row;
}
