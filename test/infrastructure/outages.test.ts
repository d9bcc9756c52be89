import { Client } from 'pg';
import { openInside } from '../support/container';
import { errorResponse, newProxy } from '../support/proxy';
import { CLICK, describePostgres, EMPTY, failure, KEY, newStore, times } from '../support/stores';

afterEach(() => jest.restoreAllMocks());

const reasonOf = (promise) => promise.catch((error) => error);

describePostgres('when PostgreSQL fails', () => {
  test('a statement that fails inside the client leaves nothing', async () => {
    const store = newStore('postgres');
    const inside = await openInside(store);
    const { gate } = inside;
    inside.intercept = (sql, send) => {
      if (/^insert into \S*foldgate_events/.test(sql))
        throw new RangeError('Invalid string length');
      return send();
    };
    await expect(gate.record(CLICK)).rejects.toMatchObject(failure('STORAGE', /string length/));
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test.each([
    ['a lost connection', (client) => client.destroy()],
    ['a full disk', (client) => client.end(errorResponse('PANIC', '53100', 'no space'))],
    ['an I/O error', (client) => client.end(errorResponse('PANIC', '58030', 'no fsync'))],
  ])('%s in COMMIT is reported as unknown, and the unit is not repeated', async (_, onCommit) => {
    const store = newStore('postgres');
    const proxy = await newProxy();
    const gate = await store.open({ database: proxy.url });
    await gate.record({ ...CLICK, targetId: 'earlier' });
    proxy.onCommit = onCommit;
    const results = await Promise.allSettled([
      gate.record({ ...CLICK, id: 'e1' }),
      gate.record(CLICK),
    ]);

    expect(results).toMatchObject(
      [true, false].map((retryable) => ({ reason: { ...failure('COMMIT_UNKNOWN'), retryable } })),
    );
    expect(await gate.record({ ...CLICK, id: 'e1' })).toEqual({ kind: 'deduped' });
    expect(await store.rowCounts()).toMatchObject({ events: 3 });
  });

  test('connections that have become read-only are all replaced', async () => {
    const connects = jest.spyOn(Client.prototype, 'connect');
    const gate = await newStore('postgres').open();
    await Promise.all(times(4, () => gate.posterior(KEY)));
    for (const client of connects.mock.contexts)
      await client.query('set default_transaction_read_only = on');

    await expect(gate.record(CLICK)).rejects.toMatchObject({
      ...failure('STORAGE', /read-only/),
      retryable: true,
    });
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded', massBefore: 0 });
  });

  test('every call settles when its connection stalls, and so does close', async () => {
    const store = newStore('postgres');
    const proxy = await newProxy();
    const open = (options) => store.open({ database: proxy.url, ...options });
    const [queue, manual, closing, idle] = [
      await open(),
      await open({ writerQueue: false }),
      await open(),
      await open(),
    ];
    const kysely = store.host({ connectionString: proxy.url });
    const hosted = await store.open({ database: { kysely, engine: 'postgres' } });
    // As on Neon's pool, cutting these connections fails no query that is waiting.
    const pool = store.pool({ connectionString: proxy.url });
    pool.on('connect', (client) => (client.connection.stream.destroy = () => {}));
    const pooled = await store.open({ database: { pool } });
    await Promise.all(times(4, () => queue.posterior(KEY)));
    proxy.stall();

    const calls = [
      ...times(8, () => queue.record(CLICK)),
      ...times(8, () => manual.record(CLICK)),
      queue.posterior(KEY),
      hosted.record(CLICK),
      pooled.record(CLICK),
      closing.record(CLICK),
    ].map(reasonOf);
    await Promise.all([closing.close(), idle.close()]);
    expect(await Promise.all(calls)).toMatchObject(times(calls.length, { retryable: true }));
    for (const gate of [queue, manual, hosted, pooled])
      expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
    expect(await store.rowCounts()).toMatchObject({ events: 4 });
    proxy.end();
  });
});
