import Sqlite from 'better-sqlite3';
import { DEFAULT_POLICY } from 'foldgate';
import { times } from '../report';
import type { Place } from './places';

const { halfLifeMs, explicitWeight: CAP, implicitWeight: CLICK } = DEFAULT_POLICY;
const WINDOW_MS = 5 * halfLifeMs;

export type Row = [target: string, request: string, actor: string, weight: number, atMs: number];

/** Runs a statement that stays prepared, with `$1` for its first parameter and so on. */
type Run = (text: string, parameters: unknown[]) => Promise<Record<string, unknown>[]>;

function runnerOn({ engine, options, pool }: Place): { run: Run; close(): void } {
  const names = new Map<string, string>();
  if (engine === 'postgres') {
    const nameOf = (text: string) => names.get(text) ?? names.set(text, `s${names.size}`).get(text);
    return {
      run: async (text, values) => (await pool.query({ name: nameOf(text), text, values })).rows,
      close() {},
    };
  }
  const db = new Sqlite(options.database).exec(
    'pragma journal_mode = wal; pragma synchronous = full; pragma cache_size = -49152',
  );
  const statements = new Map<string, Sqlite.Statement>();
  return {
    async run(text, parameters) {
      if (!statements.has(text)) statements.set(text, db.prepare(text.replace(/\$\d+/g, '?')));
      const statement = statements.get(text)!;
      if (statement.reader) return statement.all(parameters) as Record<string, unknown>[];
      statement.run(parameters);
      return [];
    },
    close: () => db.close(),
  };
}

/**
 * What a user would write instead: one indexed table, a durable transaction for each write, and one
 * decayed, capped aggregate for each ranking. It knows nothing of queries, and deduplicates nothing.
 */
export async function handWritten(place: Place) {
  const { run, close } = runnerOn(place);
  await run(
    'create table feedback (target text, request text, actor text, weight float8, at float8)',
    [],
  );
  // It covers the aggregate, and leaves out what was only shown.
  await run('create index weighed on feedback (target, at, weight) where weight <> 0', []);
  const list = (count: number, first = 1) => times(count, (index) => `$${first + index}`).join();
  const [least, greatest] = place.engine === 'sqlite' ? ['min', 'max'] : ['least', 'greatest'];

  const insert = (rows: Row[]) =>
    run(
      `insert into feedback values ${rows.map((_, index) => `(${list(5, 5 * index + 1)})`).join()}`,
      rows.flat(),
    );

  return {
    insert,
    settle: () => run(place.engine === 'sqlite' ? 'analyze' : 'vacuum analyze feedback', []),

    async rank(targetIds: string[]): Promise<string[]> {
      const nowMs = Date.now();
      const sum = `sum(weight * exp((at - $1) * ${Math.LN2 / halfLifeMs}))`;
      const rows = await run(
        `select target, ${greatest}(${-CAP}, ${least}(${CAP}, ${sum})) as lift from feedback
         where weight <> 0 and at > $2 and target in (${list(targetIds.length, 3)}) group by target`,
        [nowMs, nowMs - WINDOW_MS, ...targetIds],
      );
      const lifts = new Map(rows.map(({ target, lift }) => [target, lift as number]));
      return targetIds
        .map((id, place) => ({ id, score: (lifts.get(id) ?? 0) - place }))
        .sort((a, b) => b.score - a.score)
        .map(({ id }) => id);
    },

    serve: (request: string, actor: string, shown: string[]) =>
      insert(shown.map((target) => [target, request, actor, 0, Date.now()])),

    used: (request: string, actor: string, shown: string[], place: number) =>
      insert(
        shown
          .slice(0, place + 1)
          .map((target, index) => [
            target,
            request,
            actor,
            index < place ? -CLICK : CLICK,
            Date.now(),
          ]),
      ),

    [Symbol.dispose]: close,
  };
}
