import { sql } from 'kysely';
import { foldGateMigrations, migrationSql } from '../../src';
import { collect, ENGINES, KEY, newStore, START, times } from '../support/stores';
// Written by 0.2.0 through its public methods. The first row of each table has the names of its columns.
import ROWS from './snapshots/format-2-rows.json';

async function formatTwo(engine, tables = ROWS) {
  const store = newStore(engine);
  const { schema } = store.options;
  const db = store.host().withoutPlugins();
  await foldGateMigrations({ engine, schema }).foldgate_0002_requests.up(db);
  for (const [table, [names, ...rows]] of Object.entries(tables)) {
    const values = rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
    await db.insertInto(`foldgate_${table}`).values(values).execute();
    if (schema && table !== 'votes') {
      const name = sql.raw(`foldgate_${table}`);
      await sql`select setval(pg_get_serial_sequence('${name}', 'seq'), max(seq)) from ${name}`.execute(
        db,
      );
    }
  }
  return store;
}

async function afterPrintedSql(store) {
  const script = migrationSql({ engine: store.engine, schema: store.options.schema, from: 2 });
  for (const statement of script.split(';\n').filter(Boolean)) await store.query(statement);
  return (await Promise.all(times(2, () => store.open({ migrate: false }))))[0];
}

describe.each(ENGINES)('what 0.2.0 stored on %s', (engine) => {
  test.each([
    ['opening it', (store) => store.open()],
    ['the printed SQL', afterPrintedSql],
  ])("ranks by today's questions after %s", async (_, upgrade) => {
    const store = await formatTwo(engine);
    const gate = await upgrade(store);
    const reasonsOf = async (targetId, query) => {
      const [{ reasons }] = await gate.rank([targetId], { profileId: 'bot', id: String, query });
      return Object.entries(reasons).map(([name, part]) => `${part < 0 ? '-' : '+'}${name}`);
    };

    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
    expect(await collect(gate.exportEvents({ allNamespaces: true }))).toHaveLength(
      ROWS.events.length - 1,
    );
    expect(await reasonsOf('clicked', 'café hours?')).toEqual(['+uses', '+similarUses']);
    expect(await reasonsOf('clicked', 'cafe')).toEqual(['+similarUses']);
    expect(await reasonsOf('a1', 'refund time')).toEqual(['-answerVotes']);
    expect(await reasonsOf('p2', 'old answer')).toEqual(['-answerVotes']);
    expect(await reasonsOf('n1', 'c++')).toContain('-votes');
    expect(await reasonsOf('n1', 'C#')).not.toContain('-votes');
    expect(await reasonsOf('w', '🔑❓')).toContain('-votes');
    expect(await reasonsOf('w', 'anything else')).toEqual([]);
    expect(await reasonsOf('e', 'my secret')).toEqual([]);
    expect(await reasonsOf('tent', 'tent')).toContain('+votes');
    expect(await reasonsOf('tent', 'tent pegs')).toContain('-votes');
    expect(await reasonsOf('general', 'anything')).toEqual(['-generalVotes']);
    expect(await gate.voteOf({ ...KEY, targetId: 'tent', actorId: 'rater' })).toBe(
      'explicit_negative',
    );

    await gate.used({ requestId: 'named', targetIds: ['n2'] });
    expect(await reasonsOf('n2', 'C++')).toContain('+uses');
    await gate.erase({ namespace: 'default', actorId: 'a' });
    expect(JSON.stringify(await store.dump())).not.toContain('🔑');
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test("keeps a voter's ballot whole across many pages of the log", async () => {
    const names = ['seq', 'key_seq', 'signal', 'outcome', 'weight', 'at_ms', 'received_at_ms'];
    const store = await formatTwo(engine, {
      keys: [
        ['seq', 'namespace', 'profile_id', 'target_id', 'upvotes', 'folded'],
        [1, 'default', 'bot', 'doc', 3, 1500],
      ],
      queries: [['seq', 'query'], ...times(700, (index) => [index + 1, `question ${index}`])],
      events: [
        [...names, 'namespace', 'actor_id', 'query_seq'],
        ...times(1500, (n) => [
          n + 1,
          1,
          2,
          0,
          1.5,
          START,
          START,
          'default',
          `a${n % 3}`,
          1 + (n % 700),
        ]),
      ],
    });
    expect(await (await store.open()).verify()).toEqual({ ok: true, problems: [] });
    expect(await store.rowCounts()).toMatchObject({ votes: 1500, question_votes: 700 });
  });
});
