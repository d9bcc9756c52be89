import { LastingExamples } from '../../domain/importing/lasting-examples';
import { emptyStore } from '../support/empty-stores';
import {
  collect,
  DAY,
  ENGINES,
  failure,
  IS_SOAKING,
  newStore,
  seeded,
  START,
  times,
} from '../support/stores';

const OPTIONS = { profileId: 'shop' };
const ROW = { at: START - DAY, query: 'desk lamp', shown: ['a', 'b', 'c'], used: ['b'] };
const inMemory = (store = newStore()) => store.open({ database: ':memory:' });
const eventsOf = async (gate) =>
  (await collect(gate.exportEvents({ allNamespaces: true }))).map(
    ({ profileId, targetId, signal, kind, at, query, actorId, massAfter }) =>
      [profileId, targetId, signal, kind, at, query, actorId, massAfter].join(' '),
  );

/** Two profiles, busy hours and quiet ones, and topics whose answer is not the first. */
function searchLog(count, draw = seeded(7)) {
  let at = START - 60 * DAY;
  return times(count, (index) => {
    const topic = draw(6);
    const shown = times(4, (place) => `t${(topic + place) % 8}`);
    return {
      at: (at += 1 + draw(draw(50) === 0 ? DAY / 4 : 60_000)),
      requestId: `r${index}`,
      profileId: draw(12) === 0 ? 'help' : 'shop',
      actorId: draw(4) === 0 ? undefined : `u${draw(30)}`,
      query: `topic${topic} word${draw(5)}`,
      embedding: times(8, (place) => Number(place === topic) + draw(10) / 50),
      shown,
      used: draw(10) === 0 ? [] : [shown[draw(5) === 0 ? draw(4) : 1 + (topic % 3)]],
    };
  });
}

test('a log in any order teaches what live traffic at influence 0 would have', async () => {
  const rows = searchLog(IS_SOAKING ? 12_000 : 300);
  const [liveStore, importStore] = [newStore(), newStore()];
  const [live, imported] = [await liveStore.open(), await importStore.open()];
  for (const { shown, used, ...request } of rows) {
    liveStore.clock.set(request.at);
    await live.show(shown, { ...request, id: String, influence: 0, timeoutMs: 60_000 });
    await live.used({ requestId: request.requestId, targetIds: used });
  }
  liveStore.clock.set(START);
  expect(await imported.importRequests(rows.toReversed())).toMatchObject({ imported: rows.length });

  expect(await eventsOf(imported)).toEqual(await eventsOf(live));
  const sampleOf = (store) =>
    store.query(
      `select features, used from foldgate_examples where profile_id = 'shop' order by number desc limit 2000`,
    );
  const sample = await sampleOf(importStore);
  expect(sample.length).toBeGreaterThan(200);
  expect(sample).toEqual(await sampleOf(liveStore));
  const ranked = await imported.rank(['t0', 't1', 't2'], {
    ...OPTIONS,
    id: String,
    query: 'topic0 word1',
  });
  expect(ranked[0].item).toBe('t1');
}, 600_000);

test('of a long log, only the requests that can stay in the sample are ranked', () => {
  const lasting = new LastingExamples();
  const log = [
    ...times(30_000, (index) => [{ namespace: 'n', profileId: 'busy' }, index * 36_000]),
    ...times(3000, () => [{ namespace: 'n', profileId: 'small' }, 0]),
  ];
  for (const row of log) lasting.expect(...row);
  const ranked = log.map((row) => lasting.mayLast(...row));
  // There are 300 hours of 100 requests, and the last 205 hours have room for 4,100.
  expect([ranked.indexOf(true), ranked.lastIndexOf(false)]).toEqual([9500, 9499]);
});

describe.each(ENGINES)('on %s', (engine) => {
  test('a rerun, a log that has grown and an erased target add nothing twice', async () => {
    const gate = await emptyStore(engine).open();
    const rows = [ROW, ROW, { ...ROW, namespace: 'other' }, { ...ROW, requestId: 'own' }];
    expect(await gate.importRequests(rows, OPTIONS)).toEqual({
      read: 4,
      imported: 4,
      used: 4,
      notShown: 0,
      deduped: 0,
      skipped: 0,
      invalid: 0,
    });
    const grown = [...rows, { ...ROW, shown: ['b', 'a'] }];
    expect(await gate.importRequests(grown, OPTIONS)).toMatchObject({ imported: 1, deduped: 4 });
    const named = grown.map((row) =>
      row.requestId ? row : { ...row, actorId: 'u1', query: 'other' },
    );
    expect(await gate.importRequests(named, OPTIONS)).toMatchObject({ imported: 0, deduped: 5 });

    await gate.erase({ namespace: 'default', targetId: 'b' });
    const events = await eventsOf(gate);
    expect(await gate.importRequests(grown, OPTIONS)).toMatchObject({ imported: 0, deduped: 5 });
    expect(await eventsOf(gate)).toEqual(events);
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('a requestId that is used for another list stops the import', async () => {
    const gate = await emptyStore(engine).open();
    const [first, second] = [
      { ...ROW, requestId: 'r' },
      { ...ROW, requestId: 'r', shown: ['b'] },
    ];
    await expect(gate.importRequests([first, second], OPTIONS)).rejects.toMatchObject(
      failure('INVALID_INPUT', 'use or actor on line 1'),
    );
    await expect(gate.importRequests([first, { ...first, used: ['c'] }], OPTIONS)).rejects.toThrow(
      'on line 1',
    );
    expect(await gate.importRequests([first, first], OPTIONS)).toMatchObject({
      imported: 1,
      deduped: 1,
    });
    await expect(gate.importRequests([second], OPTIONS)).rejects.toMatchObject(
      failure('INVALID_INPUT', 'in the database'),
    );
    expect(await eventsOf(gate)).toHaveLength(2);
  });
});

test.each([[['b']], [[0, 1, 0]], [[false, true, false]], [['b', 'b', 'elsewhere']]])(
  'used %j is one use, and one target passed over',
  async (used) => {
    const gate = await inMemory();
    const counts = await gate.importRequests([{ ...ROW, used }], OPTIONS);
    expect(counts).toMatchObject({ used: 1, notShown: Number(used.includes('elsewhere')) });
    expect(await eventsOf(gate)).toEqual([
      expect.stringContaining(`shop a implicit_negative folded ${ROW.at} desk lamp`),
      expect.stringContaining(`shop b implicit_positive folded ${ROW.at} desk lamp`),
    ]);
  },
);

test.each([
  [{ used: [0, 1] }, 'each of the 3 targets shown, but has 2'],
  [{ used: [0, 2, 0] }, 'an id, 0 or 1'],
  [{ used: ['a', 1, 0] }, 'mixes the two'],
  [{ used: undefined }, 'used'],
  [{ shown: 'a' }, 'shown'],
  [{ query: undefined, embedding: [1, 2, 3] }, 'query is missing'],
  [{ at: START + DAY }, 'at'],
])('a row with %j is named, and nothing is written', async (change, message) => {
  const gate = await inMemory();
  const rows = [ROW, { ...ROW, ...change }];
  await expect(gate.importRequests(rows, OPTIONS)).rejects.toThrow(
    new RegExp(`line 2: .*${message}`),
  );
  expect(await eventsOf(gate)).toEqual([]);
  expect(await gate.importRequests(rows, { ...OPTIONS, skipInvalid: true })).toMatchObject({
    imported: 1,
    invalid: 1,
  });
});

test('a request whose only use was not shown is imported without it', async () => {
  const gate = await inMemory();
  expect(await gate.importRequests([{ ...ROW, used: ['z'] }], OPTIONS)).toMatchObject({
    imported: 1,
    used: 0,
    notShown: 1,
  });
  expect(await eventsOf(gate)).toEqual([]);
});

test('a log whose uses are positions is refused', async () => {
  const gate = await inMemory();
  await expect(
    gate.importRequests(times(11, { ...ROW, used: ['2'] }), OPTIONS),
  ).rejects.toMatchObject(failure('INVALID_INPUT', '11 of 11 used targets are not among'));
  expect((await gate.report()).variants).toEqual([]);
});

test("today's pins and later clicks do not change what an old request teaches", async () => {
  const featuresAfter = async (prepare) => {
    const store = newStore();
    const gate = await store.open();
    await prepare(gate);
    await gate.importRequests([ROW], OPTIONS);
    return store.query('select features, used from foldgate_examples');
  };
  const click = { ...OPTIONS, targetId: 'b', query: ROW.query, signal: 'implicit_positive' };
  const plain = await featuresAfter(() => {});
  expect(plain).toHaveLength(1);
  expect(await featuresAfter((gate) => gate.hide({ ...OPTIONS, targetId: 'a' }))).toEqual(plain);
  expect(await featuresAfter((gate) => gate.record(click))).toEqual(plain);
  expect(await featuresAfter((gate) => gate.record({ ...click, at: ROW.at - 1 }))).not.toEqual(
    plain,
  );
});
