import { SETUPS } from '../support/setups';
import { CLICK, KEY, times, WEEK } from '../support/stores';

const query = 'how do I reset my password';
const evenly = times(20, (index) => ({ id: `t${index}`, score: 20 - index }));
const on = (targetId, signal, extra) => ({ profileId: 'bot', targetId, signal, ...extra });

describe.each(SETUPS)('ranking on $name', ({ open }) => {
  async function opened() {
    const world = await open();
    const rank = (options, hits = evenly) =>
      world.gate.rank(hits, {
        profileId: 'bot',
        id: ({ id }) => id,
        score: ({ score }) => score,
        ...options,
      });
    const placeOf = async (id, options) =>
      (await rank(options)).findIndex(({ item }) => item.id === id) + 1;
    return { ...world, rank, placeOf };
  }

  test('a use teaches questions like its own, and no others', async () => {
    const { gate, clock, rank, placeOf } = await opened();
    await gate.serve({ requestId: 'r', profileId: 'bot', query, targetIds: ['t0', 't1', 't2'] });
    await gate.used({ requestId: 'r', targetIds: ['t2'] });

    expect(await placeOf('t2', { query: 'Password reset, how?' })).toBe(1);
    expect((await rank({ query: 'cancel the plan' })).map(({ score }) => score)).toEqual(
      evenly.map(({ score }) => score),
    );
    for (const none of ['', ' ?! ']) expect(await rank({ query: none })).toEqual(await rank({}));
    clock.advance(4 * WEEK);
    expect(await placeOf('t2', { query })).toBe(1);
    clock.advance(4 * WEEK);
    expect(await placeOf('t2', { query })).toBe(3);
  });

  test('with no query, a vote counts for every question and a click for little', async () => {
    const { gate, rank, placeOf } = await opened();
    await gate.recordMany([
      on('t9', 'explicit_positive', { query: '?' }),
      ...times(15, on('t5', 'implicit_positive')),
    ]);
    expect(await placeOf('t9', { query })).toBe(1);
    const clicked = (await rank({ query })).find(({ item }) => item.id === 't5');
    expect(clicked.score).toBeGreaterThan(clicked.baseScore);
    expect(await placeOf('t5', { query })).toBeGreaterThanOrEqual(5);
  });

  test('more uses, heavier uses and newer uses weigh more', async () => {
    const { gate, clock, rank } = await opened();
    const use = (targetId, extra) => on(targetId, 'implicit_positive', { query, ...extra });
    await gate.recordMany([use('reversed'), use('reversed')]);
    clock.advance(2 * WEEK);
    await gate.recordMany([
      use('one'),
      use('two'),
      use('two'),
      use('heavy', { weight: 0.5 }),
      on('reversed', 'implicit_negative', { query }),
    ]);
    const hits = ['reversed', 'none', 'one', 'two', 'heavy'].map((id) => ({ id, score: 0 }));
    expect(await rank({ query }, hits)).toMatchObject(hits.toReversed().map((item) => ({ item })));
  });

  describe.each([query, undefined])('with the query %p', (asked) => {
    test("no feedback and no influence each leave the host's order, and influence scales the move", async () => {
      const { gate, rank } = await opened();
      const tied = times(20, (index) => ({ id: `t${index}`, score: -(index >> 2) }));
      const asGiven = tied.map((item) => ({ item, score: item.score, baseScore: item.score }));
      expect(await rank({ query: asked }, tied)).toMatchObject(asGiven);
      await gate.record(on('t19', 'explicit_positive', { query }));
      expect(await rank({ query: asked, influence: 0 }, tied)).toMatchObject(asGiven);

      const move = async (influence) => {
        const { score, baseScore } = (await rank({ query: asked, influence })).find(
          ({ item }) => item.id === 't19',
        );
        return score - baseScore;
      };
      expect(await move(undefined)).toBeGreaterThan(1);
      expect(await move(0.6)).toBeCloseTo(2 * (await move(undefined)), 9);
      expect(await move(0.3)).toBe(await move(undefined));
    });

    test('one thumbs-down costs first place, and 200 the top five', async () => {
      const { gate, placeOf } = await opened();
      const down = (index) => on('t0', 'explicit_negative', { query, actorId: `a${index}` });
      await gate.record(down(0));
      expect(await placeOf('t0', { query: asked })).toBeGreaterThan(1);
      await gate.recordMany(times(200, down));
      expect(await placeOf('t0', { query: asked })).toBeGreaterThan(5);
    });

    test('of two close scores, the one with a thumbs-down comes second', async () => {
      const { gate, rank } = await opened();
      await gate.recordMany([
        on('b', 'implicit_positive'),
        on('a', 'explicit_negative', { actorId: 'x' }),
      ]);
      const hits = [
        { id: 'a', score: 0.82 },
        { id: 'b', score: 0.8 },
      ];
      expect(await rank({ query: asked }, hits)).toMatchObject(
        hits.toReversed().map((item) => ({ item })),
      );
    });

    test('scores that are all equal, or absent, still move', async () => {
      const { gate } = await opened();
      await gate.recordMany([
        on('liked', 'explicit_positive'),
        on('disliked', 'explicit_negative'),
      ]);
      const ranked = await gate.rank(['disliked', 'x', 'liked', 'a'], {
        profileId: 'bot',
        id: String,
        query: asked,
      });
      expect(ranked.map(({ item }) => item)).toEqual(['liked', 'x', 'a', 'disliked']);
      expect(ranked[0].posterior).toEqual(await gate.posterior({ ...KEY, targetId: 'liked' }));
      expect(await gate.rank([], { profileId: 'bot', id: String, query: asked })).toEqual([]);
    });
  });

  test('the vote for the very same query is found behind any number of others', async () => {
    const { gate, placeOf } = await opened();
    await gate.record(on('t0', 'explicit_negative', { query, actorId: 'first' }));
    await gate.recordMany(
      times(300, (index) =>
        on('t0', 'explicit_positive', { query: `other${index}`, actorId: `a${index}` }),
      ),
    );
    expect(await placeOf('t0', { query: 'How do I reset my password?' })).toBe(20);
    expect((await gate.explain({ ...KEY, targetId: 't0' }, { query })).events).toMatchObject([
      { actorId: 'first', likeness: 1 },
    ]);
  });

  test('asking again gives a voter no more say, and a vote reaches a nearly equal question', async () => {
    const { gate, placeOf } = await opened();
    const voteOn = async (requestId, actorId, signal, asked = query) => {
      await gate.serve({ requestId, actorId, profileId: 'bot', query: asked, targetIds: ['t0'] });
      await gate.vote({ requestId, signal });
    };
    for (const index of times(5, Number)) await voteOn(`r${index}`, 'fan', 'explicit_positive');
    for (const actorId of ['a', 'b']) await voteOn(actorId, actorId, 'explicit_negative');
    expect(await placeOf('t0', { query })).toBe(20);
    expect(await placeOf('t0', { query: `${query} now` })).toBeGreaterThan(5);
    expect(await placeOf('t0', { query: 'how do I cancel my plan' })).toBeLessThan(3);
  });

  test('a burst from nobody in particular is outweighed by a few people', async () => {
    const { gate, placeOf } = await opened();
    const events = (targetId, actorOf) => [
      ...times(12, (index) =>
        on(targetId, 'implicit_positive', { query, actorId: actorOf(index) }),
      ),
      ...['a', 'b', 'c'].map((actorId) => on(targetId, 'implicit_negative', { query, actorId })),
    ];
    await gate.recordMany([...events('t5', () => undefined), ...events('t6', String)]);
    expect(await placeOf('t5', { query })).toBeGreaterThan(6);
    expect(await placeOf('t6', { query })).toBe(1);
  });

  test('a flood on a wording that was voted down teaches no other wording', async () => {
    const { gate, placeOf } = await opened();
    await gate.recordMany([
      on('t9', 'explicit_negative', { query }),
      ...times(50, on('t9', 'implicit_positive', { query })),
    ]);
    expect(await placeOf('t9', { query: 'password reset please' })).toBeGreaterThanOrEqual(10);
  });

  test('explain lists the events that weigh most for a query', async () => {
    const { gate } = await opened();
    await gate.recordMany([
      { ...CLICK, query: 'reset password' },
      { ...CLICK, query },
      { ...CLICK, query: 'cancel the plan' },
      { ...KEY, signal: 'explicit_positive', query, actorId: 'a' },
      { ...KEY, signal: 'retraction', actorId: 'a' },
      { ...KEY, signal: 'correction', actorId: 'b' },
    ]);
    const { events } = await gate.explain(KEY, { query });
    expect(events).toMatchObject([
      { signal: 'correction', likeness: 1 },
      { query, likeness: expect.closeTo(1) },
      { query: 'reset password' },
    ]);
    expect((await gate.explain(KEY, { query, limit: 1 })).events).toEqual([events[0]]);
    expect(await gate.explain(KEY, { query: '?' })).toEqual(await gate.explain(KEY));
    expect((await gate.explain({ ...KEY, targetId: 'new' }, { query })).events).toEqual([]);
  });
});
