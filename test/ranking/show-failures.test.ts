import { setTimeout as sleep } from 'node:timers/promises';
import { TOKENS } from '../../src';
import { FailingSqlAccess } from '../../src/testing';
import { containerFor } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import { newProxy } from '../support/proxy';
import { HITS, idsOf, on, QUERY, rankingOn, UP } from '../support/ranking';
import { ADAPTERS, describePostgres, ENGINES, failure, times } from '../support/stores';

const HOSTS_ORDER = ['t1', 't2', 't3', 't4', 't5'];
const LEARNT_ORDER = ['t2', 't1', 't3', 't4', 't5'];
const quick = { timeoutMs: 100 };
const patient = { timeoutMs: 30_000 };

async function opened(store, options) {
  const onError = jest.fn();
  const world = rankingOn(await store.open({ observer: { onError }, ...options }));
  await world.gate.record(on('t2', UP, { query: QUERY }));
  return { ...world, onError };
}

async function untilRecovered(show) {
  while ((await show(QUERY)).error) await sleep(50);
}

test.each(ADAPTERS)(
  'with $engine locked, $adapter shows the learnt order, piles nothing up and recovers',
  async ({ engine, writerQueue }) => {
    const store = emptyStore(engine);
    const { gate, show, onError } = await opened(store, { writerQueue, lockTimeoutMs: 60_000 });
    const trx = await store.host().startTransaction().execute();
    await store.query(
      engine === 'sqlite'
        ? 'update foldgate_settings set seq = 1'
        : 'lock table foldgate_requests in exclusive mode',
      trx,
    );
    const first = await show(QUERY, { timeoutMs: 500 });
    expect(first.error).toMatchObject(failure('BUSY', /no answer within 500 ms/));
    expect(idsOf(first.ranked)).toEqual(LEARNT_ORDER);
    for (let round = 0; round < 6; round++) await Promise.all(times(20, () => show(QUERY, quick)));
    expect(onError).toHaveBeenCalledTimes(121);

    await trx.rollback().execute();
    await untilRecovered(show);
    expect((await store.rowCounts()).requests).toBeLessThan(45);
    await gate.close();
    expect(JSON.stringify((await store.dump()).requests)).toContain(first.requestId);
  },
);

describePostgres('with PostgreSQL', () => {
  test("down, show gives the host's order", async () => {
    const proxy = await newProxy();
    const { show, onError } = await opened(emptyStore('postgres'), { database: proxy.url });
    proxy.end();
    const { ranked, error } = await show(QUERY, patient, [...HITS.slice(3), ...HITS.slice(0, 3)]);
    expect([idsOf(ranked), error]).toMatchObject([HOSTS_ORDER, failure('STORAGE')]);
    expect(onError.mock.calls).toEqual([[error]]);
  });

  test("silent, show gives the host's order, stores no other, and recovers", async () => {
    const [store, proxy] = [emptyStore('postgres'), await newProxy()];
    const { show } = await opened(store, { database: proxy.url });
    proxy.stall();
    const { requestId, ranked, error } = await show(QUERY, quick);
    expect([idsOf(ranked), error]).toMatchObject([HOSTS_ORDER, failure('BUSY')]);
    await untilRecovered(show);
    expect(JSON.stringify((await store.dump()).requests)).not.toContain(requestId);
    proxy.end();
  });
});

test("a failed write is survived, and a caller's mistake is not", async () => {
  const container = await containerFor(emptyStore());
  const access = new FailingSqlAccess(await container.getAsync(TOKENS.SqlAccess));
  (await container.rebind(TOKENS.SqlAccess)).toConstantValue(access);
  const { gate, show } = rankingOn(await container.getAsync(TOKENS.FoldGate));
  access.failNext();
  expect(await show(QUERY, patient)).toMatchObject({ error: failure('STORAGE') });

  for (const bad of [{ timeoutMs: -1 }, { targetIds: [] }, { score: () => NaN }, { at: 5 }])
    await expect(show(QUERY, bad)).rejects.toMatchObject(failure('INVALID_INPUT'));
  await gate.close();
  await expect(show(QUERY)).rejects.toMatchObject(failure('CLOSED'));
});

test.each(ENGINES)('under within on %s, a failure rejects', async (engine) => {
  const store = emptyStore(engine);
  const kysely = store.host();
  const gate = await store.open({ database: { kysely, engine } });
  await store.refuse('insert', 'foldgate_requests', 'true');
  await expect(
    kysely.transaction().execute((trx) => rankingOn(gate.within(trx)).show(QUERY)),
  ).rejects.toMatchObject(failure('STORAGE', /refused/));
});
