import { FoldGateError } from '../../domain/fold-gate-error';
import type { CopyCounts, Progress } from '../../domain/upkeep/job';
import { needsSecondConnection } from '../engines/location';
import { forgetRemovedRequests } from '../repositories/moves';
import { WHOLE_ROWS_PER_PAGE, wholePages, within, type Span } from '../repositories/pages';
import { saveSettings, selectSettings } from '../repositories/settings';
import type { Session } from '../sql/session';
import { query } from '../sql/statements';
import { insert } from '../sql/writes';
import { namesOf, type TableName, type Tables } from '../sql/tables';
import { Database, type DatabaseOptions } from './database';

const COPIED = {
  keys: 'foldgate_keys',
  events: 'foldgate_events',
  votes: 'foldgate_votes',
  questionVotes: 'foldgate_question_votes',
  remainders: 'foldgate_remainders',
  claims: 'foldgate_claims',
  queries: 'foldgate_queries',
  requests: 'foldgate_requests',
  oldServes: 'foldgate_old_serves',
  examples: 'foldgate_examples',
  moves: 'foldgate_moves',
  changes: 'foldgate_changes',
  pins: 'foldgate_pins',
} as const satisfies Record<keyof CopyCounts, TableName>;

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
    policy: {},
    migrate: true,
  });
  // The snapshot must not keep this process from writing.
  await using reader = needsSecondConnection(source.options.database)
    ? await Database.open({ ...source.options, policy: {}, migrate: false })
    : undefined;

  const { compiler } = destination.transactions;
  return await (reader ?? source).transactions.run('snapshot', (from) =>
    destination.transactions.run('setUp', async (to) => {
      await assertEmpty(to);
      const settings = (await from.send(selectSettings))[0]!;
      await to.send(saveSettings(settings));
      const counts = [];
      for (const [step, table] of Object.entries(COPIED)) {
        counts.push([
          step,
          await copyTable(from, to, table, (done, total) => report({ step, done, total })),
        ]);
        const floor = table === COPIED.events ? settings.last_removed_seq : 0;
        for (const statement of compiler.engine.schema.resumeSerial(compiler.nameOf(table), floor))
          await to.send(query(() => statement));
      }
      await to.send(forgetRemovedRequests);
      return Object.fromEntries(counts) as CopyCounts;
    }),
  );
}

async function assertEmpty(session: Session): Promise<void> {
  for (const table of Object.values(COPIED)) {
    const rows = await session.send(query(({ db }) => db.selectFrom(table).select('seq').limit(1)));
    if (rows.length === 0) continue;
    throw new FoldGateError(
      'INVALID_CONFIG',
      `The destination is not empty: ${table} has rows. Copy into a new database, or merge with export and import.`,
    );
  }
}

async function copyTable(
  from: Session,
  to: Session,
  table: TableName,
  report: (done: number, total: number) => void,
): Promise<number> {
  const limit = WHOLE_ROWS_PER_PAGE;
  const read = (span: Span) =>
    query(({ db }) =>
      db.selectFrom(table).selectAll().where(within(span)).orderBy('seq').limit(limit),
    );
  const insertRows = insert(table, namesOf(table));
  let count = 0;
  for await (const page of wholePages<Tables[TableName]>(from, table, read)) {
    await to.send(insertRows(page.rows));
    count += page.rows.length;
    if (page.total > 0) report(page.done, page.total);
  }
  return count;
}
