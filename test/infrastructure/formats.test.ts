import { sql } from 'kysely';
import { featuresIn } from '../../domain/ranking/stored-features';
import { foldGateMigrations, migrationSql } from '../../src';
import { collect, ENGINES, KEY, near, newStore, START, times } from '../support/stores';
// Written by 0.2.0 and 0.3.0 through their public methods. The first row of each table has the names of its columns.
import ROWS from './snapshots/format-2-rows.json';
import ROWS_3 from './snapshots/format-3-rows.json';

async function storedBy(migration, engine, tables) {
  const store = newStore(engine);
  const { schema } = store.options;
  const db = store.host().withoutPlugins();
  await foldGateMigrations({ engine, schema })[`foldgate_${migration}`].up(db);
  for (const [table, [names, ...rows]] of Object.entries(tables)) {
    const values = rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
    await db.insertInto(`foldgate_${table}`).values(values).execute();
    if (schema && !['votes', 'examples', 'remainders'].includes(table)) {
      const name = sql.raw(`foldgate_${table}`);
      await sql`select setval(pg_get_serial_sequence('${name}', 'seq'), max(seq)) from ${name}`.execute(
        db,
      );
    }
  }
  return store;
}

const formatTwo = (engine, tables = ROWS) => storedBy('0002_requests', engine, tables);

async function afterPrintedSql(store, from = 2) {
  const script = migrationSql({ engine: store.engine, schema: store.options.schema, from });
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

describe.each(ENGINES)('what 0.3.0 stored on %s', (engine) => {
  test.each([
    ['opening it', (store) => store.open()],
    ['the printed SQL', (store) => afterPrintedSql(store, 3)],
  ])('is whole, with its trust, after %s', async (_, upgrade) => {
    const gate = await upgrade(await storedBy('0003_trust', engine, ROWS_3));
    const entryOf = async (targetId, query) =>
      (await gate.rank([targetId], { profileId: 'bot', id: String, query }))[0];
    const reasonsOf = async (...args) => Object.keys((await entryOf(...args)).reasons);

    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
    expect(await collect(gate.exportEvents({ allNamespaces: true }))).toHaveLength(
      ROWS_3.events.length - 1,
    );
    // As 0.3.0 reported it.
    expect((await gate.report({ profileId: 'bot' })).trust).toMatchObject({
      requests: 11,
      ...near({ retriever: 0.8974997080189102 }),
      weights: near({
        place: 0.9823248449210933,
        uses: 0.17949994160378205,
        similarUses: 0.9423746934198558,
        votes: 5.512002105818848,
      }),
    });
    expect(await reasonsOf('moved', 'cat')).toEqual(['similarUses']);
    expect(await reasonsOf('general', 'anything')).toEqual(['generalUses']);
    expect(await reasonsOf('pruned', 'anything')).toEqual([]);
    expect((await entryOf('voted', 'tea without milk')).reasons.generalVotes).toBeGreaterThan(0);
    expect(featuresIn((await entryOf('graded', 'runs')).features)[0].uses).toBeCloseTo(Math.LN2, 1);

    await gate.used({ requestId: 'open', targetIds: ['y'] });
    expect((await gate.report({ profileId: 'bot' })).trust.requests).toBe(12);
    expect(await gate.move({ id: 'm', moves: [{ from: 'old', to: ['moved'] }] })).toMatchObject({
      applied: false,
    });
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test("keeps an anonymous asker's query out of a reviewer's export, also after a prune", async () => {
    const store = await storedBy('0003_trust', engine, ROWS_3);
    // The request `open` has no actor, and the vote with the query is by `a`.
    await store.query(`update foldgate_events set request_id = 'open' where seq = 6`);
    const gate = await store.open();
    await store.query('delete from foldgate_requests');

    const queriesOf = async (selector) =>
      JSON.stringify(await collect(gate.exportEvents({ namespace: 'default', ...selector })));
    expect(await queriesOf({})).toContain('tea without milk');
    expect(await queriesOf({ actorId: 'a' })).not.toContain('tea without milk');
  });
});
