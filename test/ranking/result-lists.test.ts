import fc from 'fast-check';
import { Session } from '../../infrastructure/sql/session';
import { emptyStore } from '../support/empty-stores';
import {
  crowd,
  DOWN,
  established,
  HITS,
  idsOf,
  on,
  OPTIONS,
  QUERY,
  rankingOn,
  UP,
  USE,
} from '../support/ranking';
import { collect, ENGINES, failure, IS_SOAKING, times } from '../support/stores';

const namespace = 'default';
const ALL = HITS.map(({ id }) => id);

describe.each(ENGINES)('on %s', (engine) => {
  async function opened(options) {
    const store = emptyStore(engine);
    return { store, ...rankingOn(await store.open(options)) };
  }

  test('pages show each candidate that is not hidden exactly once, whatever arrives between them', async () => {
    const { gate, show } = await opened();
    const change = fc.tuple(
      fc.constantFrom('click', UP, DOWN, 'pin', 'hide'),
      fc.constantFrom(...ALL),
    );
    const pages = fc.infiniteStream(
      fc.tuple(fc.integer({ min: 1, max: 8 }), fc.array(change, { maxLength: 3 })),
    );
    let runs = 0;
    const property = fc.asyncProperty(pages, async (pages) => {
      const asking = { profileId: `run ${runs++}`, query: QUERY };
      const [shown, hidden] = [[], new Set()];
      let after;
      for (const [limit, changes] of pages) {
        const { requestId, ranked } = await show(QUERY, { ...asking, limit, after });
        if (ranked.length === 0) break;
        expect(idsOf(ranked).filter((id) => hidden.has(id))).toEqual([]);
        shown.push(...idsOf(ranked));
        after = requestId;
        for (const [kind, targetId] of changes) {
          if (kind === 'click') await gate.used({ requestId, targetIds: idsOf(ranked).slice(-1) });
          else if (kind in gate) await gate[kind]({ ...asking, targetId });
          else await gate.recordMany(crowd(3, on(targetId, kind, asking)));
          if (kind === 'hide' && !shown.includes(targetId)) hidden.add(targetId);
        }
      }
      expect([...shown, ...hidden].sort()).toEqual(ALL.toSorted());
      const requests = await collect(
        gate.exportRequests({ namespace, profileId: asking.profileId }),
      );
      expect(requests.flatMap(({ serves }) => serves)).toMatchObject(
        shown.map((targetId, index) => ({
          targetId,
          position: index + 1,
          basePosition: ALL.indexOf(targetId) + 1,
        })),
      );
    });
    await fc.assert(property, { seed: 37, numRuns: IS_SOAKING ? 300 : 15 });
  });

  test('page 50 takes as many statements as page 2, and its click teaches trust its position', async () => {
    const { store, gate, show } = await opened();
    const hits = times(150, (index) => ({ id: `h${index}`, score: -index }));
    const send = jest.spyOn(Session.prototype, 'send');
    const counts = [];
    let page;
    for (let number = 1; number <= 50; number++) {
      send.mockClear();
      page = await show(QUERY, { limit: 3, after: page?.requestId }, hits);
      counts[number] = send.mock.calls.filter(
        ([statement]) => !/"policy"/.test(statement(send.mock.contexts[0].compiler).text),
      ).length;
    }
    send.mockRestore();
    expect([counts[50], idsOf(page.ranked)]).toEqual([counts[2], ['h147', 'h148', 'h149']]);

    expect(await gate.used({ requestId: page.requestId, targetIds: ['h148'] })).toHaveLength(2);
    const [{ skipped, used }] = await store.query('select * from foldgate_examples');
    expect([skipped, used].map(Number)).toEqual([147, 0b10]);
    expect(await gate.questions()).toMatchObject([{ requests: 1 }]);
  });

  test('a page can be sent again, and one after an unknown request is refused', async () => {
    const { show } = await opened();
    await show(QUERY, { requestId: 'one' });
    const second = () => show(QUERY, { requestId: 'two', after: 'one' });
    expect([await second(), await second()].map(({ ranked }) => idsOf(ranked))).toEqual(
      times(2, ALL.slice(5, 10)),
    );
    await expect(show(QUERY, { requestId: 'one', after: 'one' })).rejects.toMatchObject(
      failure('ID_CONFLICT'),
    );
    await expect(show(QUERY, { after: 'one', namespace: 'other' })).rejects.toMatchObject({
      ...failure('NOT_FOUND', /first page/),
      ids: ['one'],
    });
  });

  test('paging ends at 10,000 results', async () => {
    const { gate, show } = await opened();
    await gate.serve({ requestId: 'long', targetIds: times(10_000, String) });
    await expect(show(QUERY, { after: 'long' })).rejects.toMatchObject(
      failure('INVALID_INPUT', /too deep/),
    );
  });

  test('distances rank as their negatives do, and are refused as scores', async () => {
    const { gate, rank, show } = await opened();
    await gate.recordMany(crowd(3, on('t5', UP, { query: QUERY })));
    const far = HITS.map(({ id, score }) => ({ id, score: -score }));
    const byDistance = { score: undefined, distance: ({ score }) => score };
    const numbersOf = (ranked) =>
      ranked.map(({ targetId, score, baseScore }) => [targetId, score, baseScore]);
    expect(numbersOf(await rank(QUERY, byDistance, far))).toEqual(numbersOf(await rank(QUERY)));

    for (const call of [rank, show]) {
      await expect(call(QUERY, { influence: 0 }, far.slice(0, 8))).rejects.toMatchObject(
        failure('INVALID_INPUT', /give it as distance/),
      );
      await expect(call(QUERY, { distance: () => 1 })).rejects.toMatchObject(
        failure('INVALID_INPUT', /Give one/),
      );
    }
    for (const hits of [far.slice(0, 7), [far[1], ...far.slice(1)]])
      expect((await rank('other', {}, hits))[0].item).toBe(hits.at(-1));
  });

  test.each([
    ['all equal', () => 5.787301233651877e17],
    ['equal in groups', (index) => (index < 6 ? 5.787301233651877e17 : 5.787300890054493e17)],
    ['equal, far above the others', (index) => (index < 6 ? 5.787301233651877e17 : 20 - index)],
  ])('feedback orders huge scores that are %s', async (_, scoreOf) => {
    const { gate, rank } = await opened();
    const hits = HITS.map(({ id }, index) => ({ id, score: scoreOf(index) }));
    expect(idsOf(await rank(QUERY, {}, hits))).toEqual(ALL);
    await gate.recordMany([
      on('t5', UP, { query: QUERY }),
      on('t4', USE, { query: QUERY }),
      on('t2', DOWN, { query: QUERY }),
    ]);
    const order = idsOf(await rank(QUERY, {}, hits));
    expect(order.slice(0, 5)).toEqual(['t5', 't4', 't1', 't3', 't6']);
  });

  test.each([null, undefined])("with a score of %p, the list's own order counts", async (score) => {
    const { gate, show } = await opened();
    await gate.record(on('t3', UP, { query: QUERY }));
    const hits = [
      { id: 't1', score: 1 },
      { id: 't2', score },
      { id: 't3', score: 9 },
      { id: 't4', score: 99 },
    ];
    expect((await show(QUERY, {}, hits)).ranked).toEqual(
      (await show(QUERY, { score: undefined }, hits)).ranked,
    );
    expect(idsOf((await show('other', {}, hits)).ranked)).toEqual(['t1', 't2', 't3', 't4']);
  });

  test.each([
    ['a NUL', 'reset\0password', 'reset password'],
    ['half an emoji', 'reset \ud83d', 'reset \ufffd'],
    ['a book', `a${'😀'.repeat(1_000_000)}`, `a${'😀'.repeat(16_383)}`],
    ['nothing', null, null],
  ])('a query with %s is cleaned, and learns like any other', async (_, query, stored) => {
    const { gate, show, entryOf } = await opened();
    const { requestId, error } = await show(query);
    await gate.serve({ profileId: 'bot', query, targetIds: ['t1'] });
    await gate.used({ requestId, targetIds: ['t2'] });
    expect(error).toBeUndefined();
    expect((await gate.ungradedRequests()).map(({ query }) => query)).toEqual([stored, stored]);
    expect((await entryOf('t2', query)).score).toBeGreaterThan(HITS[1].score);
  });

  test('an id that is there twice keeps its best entry', async () => {
    const { gate, show } = await opened();
    await established(gate);
    const hits = [
      { id: 't2', score: 1 },
      { id: 't1', score: 5 },
      { id: 't1', score: 6 },
      { id: 't2', score: 1 },
      { id: 't3', score: 0 },
    ];
    const indexesOf = async (more) =>
      (await show(QUERY, { limit: 3, ...more }, hits)).ranked.map(({ item }) => hits.indexOf(item));
    expect([await indexesOf(), await indexesOf({ score: undefined })]).toEqual([
      [2, 0, 4],
      [0, 1, 4],
    ]);
  });

  test('a target that was not shown does not cost the others their reaction', async () => {
    const onOutcomes = jest.fn();
    const { gate, show } = await opened({ observer: { onOutcomes } });
    const { requestId } = await show(QUERY);
    const targetIds = ['invented', 't1', 'invented'];
    expect([
      await gate.used({ requestId, targetIds }),
      await gate.vote({ requestId, targetIds, signal: UP }),
    ]).toEqual(
      [USE, UP].map((signal) => [
        expect.objectContaining({ targetId: 't1', kind: 'folded' }),
        { targetId: 'invented', signal, kind: 'notShown' },
      ]),
    );
    expect(onOutcomes.mock.calls.flat(2)).toMatchObject(times(2, { kind: 'folded' }));
    await expect(
      gate.used({ requestId, targetIds: ['invented'], scorerRunId: 'run' }),
    ).rejects.toMatchObject({
      code: 'NOT_FOUND',
      ids: ['invented'],
    });
  });

  test.each([
    { actorId: 'b' },
    { actorId: undefined },
    { query: 'late parcel' },
    { query: undefined },
  ])('a stored requestId is refused with %j', async (other) => {
    const { gate, show } = await opened();
    const request = { requestId: 'r', actorId: 'a', query: QUERY };
    const serve = (more) =>
      gate.serve({ profileId: OPTIONS.profileId, targetIds: ALL.slice(0, 5), ...request, ...more });
    const atOnce = await Promise.allSettled([serve(), serve(other)]);
    expect(atOnce).toMatchObject([{ status: 'fulfilled' }, { reason: failure('ID_CONFLICT') }]);
    await expect(show(QUERY, { ...request, ...other })).rejects.toMatchObject(
      failure('ID_CONFLICT'),
    );
    expect(
      (await show(QUERY, { ...request, query: `${QUERY.toUpperCase()}?` })).ranked,
    ).toHaveLength(5);
  });
});
