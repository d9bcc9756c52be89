import {
  crowd,
  DOWN,
  established,
  HITS,
  idsOf,
  on,
  QUERY,
  rankingOn,
  teach,
  UP,
  USE,
} from '../support/ranking';
import { SETUPS } from '../support/setups';
import { CLICK, failure, KEY, times, WEEK } from '../support/stores';

describe.each(SETUPS)('ranking on $name', ({ open }) => {
  async function opened() {
    const world = await open();
    return { ...world, ...rankingOn(world.gate) };
  }

  test('a use teaches questions like its own, and no others, for a year', async () => {
    const { gate, clock, show, rank, placeOf } = await opened();
    const { requestId, ranked, error } = await show(QUERY);
    expect([idsOf(ranked), error]).toEqual([['t1', 't2', 't3', 't4', 't5'], undefined]);
    await gate.used({ requestId, targetIds: ['t3'] });

    expect(await placeOf('t3', 'Password reset, how do I?')).toBe(1);
    expect(await placeOf('t3', 'Password reset, how?')).toBe(2);
    expect(await rank('cancel the plan')).toMatchObject(HITS.map(({ score }) => ({ score })));
    expect(await rank(' \n')).toEqual(await rank(undefined));
    clock.advance(26 * WEEK);
    expect(await placeOf('t3', QUERY)).toBe(1);
    clock.advance(26 * WEEK);
    expect(await placeOf('t3', QUERY)).toBe(3);
  });

  test('show stores what serve would, and gives a stored list again', async () => {
    const { gate, show, rowCounts } = await opened();
    const request = { requestId: 'r', actorId: 'a', variant: 'v', consumerKind: 'c', metadata: 1 };
    const first = await show(QUERY, request);
    expect(await gate.ungradedRequests()).toMatchObject([
      { ...request, query: QUERY, targetIds: idsOf(first.ranked) },
    ]);

    await gate.record(on('t9', UP, { query: QUERY }));
    const again = await show(QUERY, request);
    expect(again).toMatchObject({
      requestId: 'r',
      ranked: first.ranked.map(({ item }) => ({ item })),
    });
    expect(await rowCounts()).toMatchObject({ requests: 1, serves: 5 });
    for (const other of [[{ profileId: 'other' }], [{}, HITS.slice(1)]]) {
      await expect(show(QUERY, { ...request, ...other[0] }, other[1])).rejects.toMatchObject(
        failure('ID_CONFLICT'),
      );
    }
    expect(await show(QUERY, {}, [])).toEqual({
      requestId: expect.any(String),
      ranked: [],
      heldOut: false,
    });
    expect(await rowCounts()).toMatchObject({ requests: 2 });
  });

  test('trust grows where feedback proves right', async () => {
    const world = await opened();
    await established(world.gate);
    await world.gate.record(on('t15', USE, { query: QUERY }));
    const before = await world.placeOf('t15', QUERY);
    await teach(world, 30);
    expect(await world.placeOf('t15', QUERY)).toBeLessThan(before);
    expect(await world.rowCounts()).toMatchObject({ examples: 30 });
  });

  test('a voter counts once, and a vote for the very same query is found behind all others', async () => {
    const { gate, placeOf, moveOf } = await opened();
    await gate.record(on('t1', DOWN, { query: QUERY, actorId: 'first' }));
    const alone = await moveOf('t1', QUERY);
    await gate.recordMany([
      ...times(200, (index) => on('t1', UP, { query: `other${index}`, actorId: `a${index}` })),
      ...times(30, (index) => on('t1', DOWN, { query: `${QUERY} ${index}`, actorId: 'first' })),
    ]);
    expect(await placeOf('t1', 'How do I reset my password?')).toBe(3);
    expect(await moveOf('t1', QUERY)).toBe(alone);
    expect((await gate.explain({ ...KEY, targetId: 't1' }, { query: QUERY })).events).toMatchObject(
      [{ actorId: 'first', likeness: 1 }],
    );
  });

  test('explain lists only the one vote of a voter that ranking counts', async () => {
    const { gate } = await opened();
    await gate.record({ ...KEY, signal: UP, actorId: 'b', query: QUERY });
    await gate.record({ ...KEY, signal: 'correction', actorId: 'a' });
    for (const [requestId, signal] of [
      ['first', 'correction'],
      ['second', 'correction'],
      ['third', UP],
    ]) {
      await gate.serve({
        requestId,
        profileId: 'bot',
        actorId: 'a',
        query: QUERY,
        targetIds: ['doc'],
      });
      await gate.vote({ requestId, signal });
    }
    for (const limit of [2, 10])
      expect((await gate.explain(KEY, { query: QUERY, limit })).events).toMatchObject([
        { actorId: 'a', requestId: 'third' },
        { actorId: 'b' },
      ]);
  });

  test('explain gives the reasons that rank gives, and the events that weigh most', async () => {
    const { gate } = await opened();
    await gate.recordMany([
      { ...CLICK, query: 'reset password', actorId: 'c' },
      { ...CLICK, query: QUERY, actorId: 'd' },
      { ...CLICK, query: 'cancel the plan' },
      { ...KEY, signal: UP, query: QUERY, actorId: 'a' },
      { ...KEY, signal: 'retraction', actorId: 'a' },
      ...crowd(1, { ...KEY, signal: 'correction' }),
    ]);
    for (const query of [QUERY, undefined]) {
      const [{ reasons }] = await gate.rank(['doc'], { profileId: 'bot', id: String, query });
      expect(reasons.generalVotes).toBeLessThan(0);
      expect((await gate.explain(KEY, { query })).reasons).toEqual(reasons);
    }
    const { events } = await gate.explain(KEY, { query: QUERY });
    expect(events).toMatchObject([
      { signal: 'correction', likeness: 1 },
      { query: QUERY, likeness: 1 },
      { query: 'reset password' },
    ]);
    expect((await gate.explain(KEY, { query: QUERY, limit: 1 })).events).toEqual([events[0]]);
    expect(await gate.explain({ ...KEY, targetId: 'new' }, { query: QUERY })).toMatchObject({
      events: [],
    });
  });
});
