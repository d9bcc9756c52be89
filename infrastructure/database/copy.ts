import { setImmediate as nextTurn } from 'node:timers/promises';
import { FoldGateError } from '../../domain/fold-gate-error';
import { WHOLE_ROWS_PER_PAGE } from '../../domain/limits';
import type { Progress } from '../../domain/upkeep/job';
import { Settings } from '../repositories/settings';
import { extentOf } from '../repositories/spans';
import { SNAPSHOT, WRITE } from '../sql/frames';
import type { Session } from '../sql/session';
import type { Statement } from '../sql/sql-builder';
import { TABLES, type ColumnName, type TableName } from '../sql/tables';
import { Database, type DatabaseOptions } from './database';
import { isSqliteFile } from './location';

const COPIED = {
  keys: 'foldgate_keys',
  events: 'foldgate_events',
  remainders: 'foldgate_remainders',
  claims: 'foldgate_claims',
  queries: 'foldgate_queries',
  serves: 'foldgate_serves',
} as const;

type CopyCounts = Record<keyof typeof COPIED, number>;

/** Copies one moment of `source`, in one transaction: a copy that is cut short leaves no rows. */
export async function copy(
  source: Database,
  { database, schema }: Pick<DatabaseOptions, 'database' | 'schema'>,
  report: (progress: Progress) => void,
): Promise<CopyCounts> {
  await using destination = await Database.open({
    ...source.options,
    database,
    schema,
    policy: source.policy,
    migrate: true,
  });
  // A file gets a second connection, so that the snapshot does not keep this process from writing.
  await using reader = isSqliteFile(source.options.database)
    ? await Database.open({ ...source.options, migrate: false })
    : undefined;

  return await (reader ?? source).transactions.run(SNAPSHOT, (from) =>
    destination.transactions.run(WRITE, async (to) => {
      await assertEmpty(to);
      await new Settings(to).retainFrom(await new Settings(from).retainedFromMs());
      const counts = [];
      for (const [step, table] of Object.entries(COPIED)) {
        counts.push([
          step,
          await copyTable(from, to, table, (done, total) => report({ step, done, total })),
        ]);
      }
      return Object.fromEntries(counts) as CopyCounts;
    }),
  );
}

async function assertEmpty(session: Session): Promise<void> {
  for (const table of Object.values(COPIED)) {
    if ((await extentOf(session, table)).through > 0) {
      throw new FoldGateError(
        'INVALID_CONFIG',
        `The destination is not empty: ${table} has rows. Copy into a new database, or merge with export and import.`,
      );
    }
  }
}

async function copyTable(
  from: Session,
  to: Session,
  table: TableName,
  report: (done: number, total: number) => void,
): Promise<number> {
  // `seq` is the first column of every table.
  const columns = Object.keys(TABLES[table]) as ColumnName<TableName>[];
  const insert: Statement = (builder) => builder.insertEach(table, columns);
  const page = from.builder.db
    .selectFrom(table)
    .select(columns)
    .orderBy('seq')
    .limit(WHOLE_ROWS_PER_PAGE);

  const extent = await extentOf(from, table);
  let count = 0;
  for (let after = extent.after; after < extent.through; await nextTurn()) {
    const rows = await from.run(page.where('seq', '>', after));
    await to.each(insert, rows);
    count += rows.length;
    after = Number(rows.at(-1)![0]);
    report(after - extent.after, extent.through - extent.after);
  }
  for (const statement of to.builder.engine.schema.resumeSerial(to.builder.nameOf(table)))
    await to.run(statement);
  return count;
}
