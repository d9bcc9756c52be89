import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Pool } from 'pg';
import { ROOT } from '../support/processes';
import {
  afterTest,
  CLICK,
  DAY,
  describePostgres,
  EMPTY,
  failure,
  KEY,
  kindsOf,
  newStore,
  POSTGRES_URL,
  START,
  times,
} from '../support/stores';

describePostgres("the host's pg pool", () => {
  async function open(poolOptions, options) {
    const store = newStore('postgres');
    const pool = store.pool(poolOptions);
    return { store, pool, gate: await store.open({ database: { pool }, ...options }) };
  }
  async function clientOf(pool) {
    const client = await pool.connect();
    afterTest(() => client.release(true));
    return client;
  }

  test('gets one query at a time, and is left open and as it was', async () => {
    const { pool, gate } = await open({ max: 1 });
    const { query } = Client.prototype;
    let most = 0;
    const spy = jest.spyOn(Client.prototype, 'query').mockImplementation(function (...args) {
      most = Math.max(most, 1 + this._queryQueue.length + Number(!this.readyForQuery));
      return query.apply(this, args);
    });
    afterTest(() => spy.mockRestore());
    expect(kindsOf(await Promise.all(times(20, () => gate.record(CLICK))))).toEqual({
      folded: 15,
      clamped: 5,
    });
    await gate.history(KEY);
    await gate.close();

    const client = await clientOf(pool);
    const { rows } = await client.query(
      "select current_setting('lock_timeout') as timeout, count(*) from pg_prepared_statements",
    );
    expect([rows, most, client.listenerCount('error')]).toEqual([
      [{ timeout: '0', count: '0' }],
      1,
      1,
    ]);
  });

  test("a client's writes stand or fall with each of its transactions", async () => {
    const { store, pool, gate } = await open();
    const client = await clientOf(pool);
    await expect(gate.within(client).record(CLICK)).rejects.toMatchObject(
      failure('INVALID_INPUT', /inside a transaction/),
    );
    for (const [end, events] of [
      ['rollback', 0],
      ['commit', 2],
    ]) {
      await client.query('begin');
      await Promise.all(times(2, () => gate.within(client).record(CLICK)));
      await client.query(end);
      expect(await store.rowCounts()).toMatchObject({ events });
    }
    expect(() => gate.within(pool)).toThrow(/pg client inside a transaction/);
    const onSqlite = await newStore().open();
    expect(() => onSqlite.within(client)).toThrow(/on PostgreSQL a pg client/);
  });

  test.each([{ binary: true }, { pipeline: true }])('works with %j', async (options) => {
    const { pool, gate } = await open(options);
    await gate.record(CLICK);
    const client = await clientOf(pool);
    await client.query('begin');
    await gate.within(client).record(CLICK);
    await client.query('commit');
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1.2 });
  });

  test('refuses pg-native by name', async () => {
    // Its clients have a `native` connection, and not the one that speaks the protocol.
    const client = { native: {}, query() {}, escapeIdentifier() {}, release: jest.fn() };
    const pool = { totalCount: 0, connect: async () => client };
    const store = newStore('postgres');
    await expect(store.open({ database: { pool } })).rejects.toMatchObject(
      failure('INVALID_CONFIG', /pg-native/),
    );
    expect(client.release).toHaveBeenCalledTimes(1);
    const gate = await store.open();
    expect(() => gate.within(client)).toThrow(/pg-native/);
  });

  test('names within() instead of hanging when the host holds the last client', async () => {
    const { store, pool, gate } = await open({ max: 1 }, { lockTimeoutMs: 100 });
    const client = await pool.connect();
    await expect(gate.record(CLICK)).rejects.toMatchObject(failure('BUSY', /within/));
    client.release();
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1 });
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test('a role with the documented grants can do all but migrate', async () => {
    const store = newStore('postgres');
    await store.open();
    const role = store.options.schema;
    await store.query(`create role ${role}`);
    afterTest(() => store.query(`drop owned by ${role}; drop role ${role}`));
    const pool = new Pool({ connectionString: POSTGRES_URL, options: `-c role=${role}` });
    afterTest(() => pool.end());

    const page = readFileSync(join(ROOT, 'docs/deployment.md'), 'utf8');
    const grants = page
      .match(/^grant .*/gm)
      .map((text) => text.replace(/\b(foldgate|app)\b/g, role));
    for (const grant of grants.slice(0, -1)) await store.query(grant);
    const gate = await store.open({ database: { pool } });
    await expect(gate.record(CLICK)).rejects.toMatchObject(failure('STORAGE', /its sequences/));

    await store.query(grants.at(-1));
    await gate.serve({ requestId: 'r', profileId: 'bot', query: 'q', targetIds: ['doc'] });
    await gate.used({ requestId: 'r', targetIds: ['doc'], scorerRunId: 'run' });
    await gate.vote({ requestId: 'r', signal: 'correction' });
    await gate.setPolicy({ halfLifeMs: DAY });
    await gate.prune({ before: START - DAY });
    expect(await gate.verify()).toMatchObject({ ok: true });
    expect(await gate.erase({ namespace: 'default' })).toMatchObject({ events: 2 });
  });
});
