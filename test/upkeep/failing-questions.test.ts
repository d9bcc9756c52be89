import { emptyStore } from '../support/empty-stores';
import { cli } from '../support/processes';
import { DOWN, UP } from '../support/ranking';
import { collect, DAY, ENGINES, START, times } from '../support/stores';

const LACKING = 'Do you ship to \u001b[2JMars?';

async function withTraffic(store, options) {
  const gate = await store.open(options);
  const ask = async (query, targetIds, { used, signal, ...more } = {}) => {
    const requestId = crypto.randomUUID();
    await gate.serve({ requestId, profileId: 'bot', query, targetIds, ...more });
    if (used) await gate.used({ requestId, targetIds: [used] });
    if (signal) await gate.vote({ requestId, signal });
  };
  for (let index = 0; index < 10; index++)
    await ask('reset password', ['a', 'b'], { actorId: `p${index % 4}`, used: index > 2 && 'a' });
  await ask('Reset password?', ['a', 'b'], { signal: UP });
  for (const signal of [DOWN, 'correction'])
    await ask('refund time', ['a', 'b'], { used: 'b', signal });
  for (const signal of [DOWN, undefined, undefined])
    await ask(LACKING, [], { actorId: 'p0', signal });
  await ask('opening hours', ['a'], { used: 'a', at: START - DAY, profileId: 'other' });
  await ask(undefined, []);
  await ask(' ', []);
  await ask('elsewhere', [], { namespace: 'tenant' });
  return gate;
}

describe.each(ENGINES)('on %s', (engine) => {
  test.each([false, true])(
    "questions lists the most asked and the most failing (the host's Kysely: %p)",
    async (isHosted) => {
      const store = emptyStore(engine);
      const gate = await withTraffic(
        store,
        isHosted ? { database: { kysely: store.host(), engine } } : {},
      );
      const queriesOf = async (options) =>
        (await gate.questions(options)).map(({ query }) => query);

      expect(await gate.questions({ limit: 3 })).toEqual([
        {
          query: 'Reset password?',
          requests: 11,
          actors: 4,
          empty: 0,
          used: 7,
          votes: { up: 1, down: 0 },
        },
        { query: LACKING, requests: 3, actors: 1, empty: 3, used: 0, votes: { up: 0, down: 1 } },
        {
          query: 'refund time',
          requests: 2,
          actors: 0,
          empty: 0,
          used: 2,
          votes: { up: 0, down: 2 },
        },
      ]);
      expect(await queriesOf({ order: 'failing' })).toEqual([
        LACKING,
        'refund time',
        'Reset password?',
      ]);
      for (const narrowed of [{ profileId: 'other' }, { until: START }])
        expect(await queriesOf(narrowed)).toEqual(['opening hours']);
      await gate.serve({ namespace: 'tenant', query: 'Elsewhere', targetIds: [] });
      expect(await gate.questions({ namespace: 'tenant' })).toMatchObject([
        { requests: 2, empty: 2 },
      ]);
    },
  );

  test('questions finds the most asked among many pages', async () => {
    const gate = await emptyStore(engine).open();
    const queryOf = (index) => (index % 1000 === 999 ? 'common' : `rare ${index}`);
    await Promise.all(times(5000, (index) => gate.serve({ query: queryOf(index), targetIds: [] })));
    expect(await gate.questions({ limit: 2 })).toMatchObject([
      { query: 'common', requests: 5 },
      { query: 'rare 0' },
    ]);
  });

  test('a vote on a request that showed nothing is kept with its comment', async () => {
    const gate = await emptyStore(engine).open();
    const { requestId } = await gate.show([], {
      profileId: 'bot',
      actorId: 'a',
      query: 'mars',
      id: String,
    });
    const vote = { requestId, signal: DOWN, metadata: 'Nothing came up.' };
    expect([await gate.vote(vote), await gate.vote(vote)]).toMatchObject([
      [{ kind: 'folded' }],
      [{ kind: 'deduped' }],
    ]);
    expect(await collect(gate.exportEvents({ namespace: 'default' }))).toMatchObject([
      { ...vote, targetId: '', query: 'mars' },
    ]);
    const downs = async () => (await gate.report()).variants[0].votes.down;
    expect([await downs(), await gate.top({ profileId: 'bot' })]).toEqual([1, []]);
    await gate.vote({ requestId, signal: 'retraction' });
    expect([await downs(), (await gate.verify()).ok]).toEqual([0, true]);
  });
});

test("the command reads as a to-do list, and people's text stays text", async () => {
  const store = emptyStore();
  await withTraffic(store);
  const { stdout } = await cli(['questions', ...store.cliFlags, '--order', 'failing']);
  expect(stdout).toMatch(
    /\\u001b\[2JMars\? +write it: nothing was found.*\nrefund time +correct it/,
  );
  expect(stdout).not.toContain('\u001b');
});

test('5 failures of 5 come before 10 of 40, and a question that is voted up is not failing', async () => {
  const gate = await emptyStore().open();
  const ask = async (query, targetIds, signal) => {
    const requestId = crypto.randomUUID();
    await gate.serve({ requestId, profileId: 'bot', query, targetIds });
    if (signal) await gate.vote({ requestId, signal });
  };
  await Promise.all([
    ...times(40, (index) => ask('often asked', ['a'], index < 10 ? DOWN : UP)),
    ...times(5, () => ask('missing', [])),
    ...times(20, () => ask('liked', [], UP)),
    ...times(12, () => ask('ignored', ['a'])),
  ]);
  const failing = await gate.questions({ order: 'failing' });
  expect(failing.map(({ query }) => query)).toEqual(['missing', 'ignored', 'often asked']);
});
