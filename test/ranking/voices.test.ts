import { crowd, DOWN, HITS, idsOf, inMemory, on, QUERY, SKIP, UP, USE } from '../support/ranking';
import { collect, DAY, KEY, times } from '../support/stores';

const MINUTE = 60_000;
const WORDS = QUERY.split(' ');
const reworded = (index) => WORDS.toSpliced(index % WORDS.length, 1).join(' ');

/** How far t10 has moved after these events. */
async function moveAfter(events, query = QUERY) {
  const { gate, moveOf } = await inMemory();
  await gate.recordMany(events.map(({ signal, ...more }) => on('t10', signal, more)));
  return moveOf('t10', query);
}

describe('events', () => {
  test.each([QUERY, 'I need a password reset', 'password'])(
    'a bot that asks "%s" does not bring back what was voted down',
    async (query) => {
      const { gate, show, placeOf } = await inMemory();
      const hits = [
        { id: 'rules', score: 0.82 },
        { id: 'reset', score: 0.8 },
      ];
      const { requestId } = await show(QUERY, {}, hits);
      await gate.used({ requestId, targetIds: ['reset'] });
      await gate.vote({ requestId, signal: DOWN, targetIds: ['rules'] });
      await gate.recordMany(times(1000, on('rules', USE, { query })));
      for (const asked of [QUERY, 'I need a password reset'])
        expect(await placeOf('reset', asked, {}, hits)).toBe(1);
    },
  );

  test('one actor who rewords does not take first place from 300 people', async () => {
    const { gate, show, placeOf } = await inMemory();
    const click = async (query, actorId, targetId) =>
      gate.used({ requestId: (await show(query, { actorId })).requestId, targetIds: [targetId] });
    for (let person = 0; person < 300; person++) await click(QUERY, `p${person}`, 't1');
    for (let index = 0; index < 3; index++) await click(reworded(index), 'attacker', 't5');
    expect(await placeOf('t1', QUERY)).toBe(1);
  });

  test('rewording gains an actor nothing', async () => {
    const clicks = (queryOf) =>
      times(3, (index) => ({ signal: USE, actorId: 'a', query: queryOf(index) }));
    expect(await moveAfter(clicks(reworded))).toBeLessThan(await moveAfter(clicks(() => QUERY)));
  });

  test('nor does clicking for weeks', async () => {
    const { gate, clock, moveOf } = await inMemory();
    for (let day = 0; day < 50; day++) {
      clock.advance(DAY);
      await gate.recordMany(times(3, on('t10', USE, { query: QUERY, actorId: 'a' })));
    }
    const three = await moveAfter(crowd(3, { signal: USE, query: QUERY }));
    expect(await moveOf('t10', QUERY)).toBeCloseTo(three, 5);
  });

  test.each([
    [USE, [0, 0, 0], 1],
    [SKIP, [0, 0, 0], 1],
    [USE, [0, 4, 9], 1],
    [USE, [0, 5, 10], 2],
  ])(
    '%s with no actor and no request, at minutes %j, counts as %d',
    async (signal, minutes, count) => {
      const { gate, clock, moveOf } = await inMemory();
      const at = (minute) => clock.now() - minute * MINUTE;
      await gate.recordMany([
        ...minutes.map((minute) => on('t10', signal, { query: QUERY, at: at(minute) })),
        ...times(9, (index) => on('t10', signal, { query: `${QUERY} ${index}`, at: at(0) })),
      ]);
      const people = await moveAfter(crowd(count, { signal, query: QUERY }));
      expect(await moveOf('t10', QUERY)).toBeCloseTo(people, 5);
    },
  );
});

describe('votes', () => {
  const votes = (count, signal, query) => crowd(count, { signal, query });

  test('on a query with no words count for that question alone', async () => {
    const { gate, show, rank, moveOf } = await inMemory();
    const { requestId } = await show('🔑❓');
    await gate.vote({ requestId, signal: DOWN, targetIds: ['t1', 't2', 't3', 't4', 't5'] });
    expect(await rank(QUERY)).toMatchObject(HITS.map(({ score }) => ({ score })));
    expect(await moveOf('t1', '🔑❓')).toBeLessThan(-1);
  });

  test("of one actor on another topic do not push out 100 people's", async () => {
    const people = votes(100, UP, 'reset my password');
    const actor = times(500, (index) => ({ signal: DOWN, actorId: 'a', query: `parcel ${index}` }));
    expect(await moveAfter(people)).toBeGreaterThan(await moveAfter(people.slice(0, 16)));
    expect(await moveAfter([...people, ...actor])).toBe(await moveAfter(people));
  });

  test('count once for each voter, with the one on the nearest question', async () => {
    const vote = (signal, query) => ({ signal, actorId: 'a', query });
    const [near, far] = [vote(DOWN, 'do I reset my password'), vote(UP, 'my password')];
    const alone = await moveAfter([near]);
    expect(alone).toBeLessThan(0);
    expect(await moveAfter([near, far, vote(DOWN, 'reset password')])).toBe(alone);
    const [same, general] = [vote(UP, QUERY), vote(DOWN, undefined)];
    expect(await moveAfter([same, near, general])).toBe(await moveAfter([same]));
    expect(await moveAfter([general, far])).toBe(await moveAfter([general]));
  });

  test('count once for a voter who asks again', async () => {
    const { gate, show, moveOf } = await inMemory();
    for (let round = 0; round < 3; round++) {
      const { requestId } = await show(QUERY, { actorId: 'a', limit: 20 });
      await gate.vote({ requestId, signal: UP, targetIds: ['t10'] });
    }
    expect(await moveOf('t10', QUERY)).toBe(await moveAfter(votes(1, UP, QUERY)));
  });

  test.each([QUERY, 'reset my password'])('for "%s" count by proportion', async (query) => {
    const oneAgainst = await moveAfter(votes(1, DOWN, query));
    const split = await moveAfter([...votes(50, UP, query), ...votes(51, DOWN, query)]);
    expect(Math.abs(split / oneAgainst)).toBeLessThan(0.1);
    expect(await moveAfter(votes(1000, UP, query))).toBeGreaterThan(
      await moveAfter(votes(1, UP, query)),
    );
  });

  test.each([QUERY, undefined])(
    'with no query move gently, for %p, yet 200 cost the top five',
    async (query) => {
      const { gate, placeOf, moveOf } = await inMemory();
      await gate.recordMany([on('t1', DOWN), ...crowd(15, on('t1', USE, { query }))]);
      expect(await moveOf('t1', query)).toBe(0);
      expect(await moveAfter([{ signal: DOWN }], query)).toBeLessThan(0);
      expect(await moveAfter([{ signal: DOWN }], query)).toBeGreaterThan(-1);
      await gate.recordMany(crowd(199, on('t1', DOWN)));
      expect(await placeOf('t1', query)).toBeGreaterThan(5);
    },
  );

  test('on an answer are shared among its targets, which uses can still lift', async () => {
    const { gate, show, entryOf, moveOf } = await inMemory();
    const { requestId } = await show(QUERY, { limit: 4, actorId: 'a' });
    await gate.vote({ requestId, signal: DOWN });
    expect((await entryOf('t1', QUERY)).reasons).toEqual({ answerVotes: expect.any(Number) });
    expect(await moveOf('t1', QUERY)).toBeGreaterThan(-0.5);
    await gate.record(on('t2', USE, { query: QUERY }));
    expect(await moveOf('t2', QUERY)).toBeGreaterThan(0);

    const imported = await inMemory();
    await imported.gate.importEvents(await collect(gate.exportEvents({ allNamespaces: true })));
    expect(await imported.moveOf('t1', QUERY)).toBe(await moveOf('t1', QUERY));

    // Naming the target says more than the vote on the answer did.
    const named = await gate.vote({ requestId, signal: DOWN, targetIds: ['t2'] });
    expect(named).toMatchObject([{ kind: 'folded' }]);
    expect(await moveOf('t2', QUERY)).toBeLessThan(-1);
  });

  test('on a request that showed one target name it', async () => {
    const { gate, show, placeOf } = await inMemory();
    await gate.vote({ requestId: (await show(QUERY, { limit: 1 })).requestId, signal: DOWN });
    expect(await placeOf('t1', QUERY)).toBeGreaterThan(1);
  });

  test('through import stand for each question, until a retraction withdraws them all', async () => {
    const { gate, clock, moveOf } = await inMemory();
    const vote = (signal, query, daysAgo) =>
      on('t10', signal, { query, actorId: 'rater', at: clock.now() - daysAgo * DAY });
    const moves = async () =>
      [await moveOf('t10', 'tent'), await moveOf('t10', 'tent pegs')].map(Math.sign);
    await gate.importEvents([vote(DOWN, 'tent pegs', 2)]);
    await gate.importEvents([vote(UP, 'tent', 3)]);
    expect(await moves()).toEqual([1, -1]);
    expect(await gate.posterior({ ...KEY, targetId: 't10' })).toMatchObject({
      alpha: 1,
      beta: 2.5,
    });

    await gate.recordMany([vote('retraction', undefined, 1), vote(UP, 'parcel', 0)]);
    expect(await gate.record(vote(UP, 'tent', 2))).toMatchObject({ kind: 'superseded' });
    expect(await moves()).toEqual([0, 0]);
  });
});

test('a vote with no query does not hand first place to a target with fewer clicks', async () => {
  const { gate, rank, moveOf } = await inMemory();
  await gate.recordMany([
    ...crowd(12, on('t1', USE, { query: QUERY })),
    ...crowd(2, on('t2', USE, { query: QUERY })),
    on('t1', DOWN, { actorId: 'spoiler', query: ' ' }),
  ]);
  expect(await moveOf('t1', QUERY)).toBeLessThanOrEqual(0);
  expect(idsOf(await rank(QUERY)).slice(0, 2)).toEqual(['t1', 't2']);
  await gate.record(on('t2', UP, { query: QUERY }));
  expect(idsOf(await rank(QUERY)).slice(0, 2)).toEqual(['t2', 't1']);
});

test('a use that holds others behind a voted-down first result does not lower its score', async () => {
  const { gate, moveOf } = await inMemory();
  await gate.recordMany([
    ...crowd(10, on('t1', DOWN)),
    ...['t3', 't4', 't5', 't6'].map((id) => on(id, USE, { query: QUERY })),
  ]);
  const hits = HITS.slice(0, 6).map(({ id }, index) => ({ id, score: index < 2 ? 1 : 0 }));
  const moves = [await moveOf('t1', QUERY, {}, hits)];
  for (const event of crowd(12, on('t1', USE, { query: QUERY }))) {
    await gate.record(event);
    moves.push(await moveOf('t1', QUERY, {}, hits));
  }
  expect(moves).toEqual(moves.toSorted((a, b) => a - b));
});
