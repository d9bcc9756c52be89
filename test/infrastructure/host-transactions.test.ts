import { setTimeout } from 'node:timers/promises';
import { emptyStore } from '../support/empty-stores';
import { afterTest, CLICK, describePostgres, EMPTY, failure, KEY, times } from '../support/stores';

/** Each begins a transaction of the host's, on connections with these options. */
const HOSTS = {
  async 'a pg client'(store, options, level = 'read committed') {
    const client = await store.pool(options).connect();
    afterTest(() => client.release(true));
    await client.query(`begin isolation level ${level}`);
    return { transaction: client, commit: () => client.query('commit') };
  },
  async 'a Kysely transaction'(store, options, level = 'read committed') {
    const trx = await store.host(options).startTransaction().setIsolationLevel(level).execute();
    afterTest(() => trx.isCommitted || trx.rollback().execute());
    return { transaction: trx, commit: () => trx.commit().execute() };
  },
};

describePostgres.each(Object.keys(HOSTS))('within %s', (host) => {
  test('a write that times out in the client cannot be committed in part', async () => {
    const store = emptyStore('postgres');
    const gate = await store.open();
    const { transaction, commit } = await HOSTS[host](store, { query_timeout: 300 });
    await store
      .host()
      .transaction()
      .execute(async (rival) => {
        await store.query('lock table foldgate_votes in share mode', rival);
        await expect(
          gate.within(transaction).record({ ...KEY, signal: 'correction', actorId: 'a' }),
        ).rejects.toMatchObject(failure('STORAGE', /timeout/));
      });

    await expect(gate.within(transaction).record(CLICK)).rejects.toMatchObject(
      failure('STORAGE', /Roll it back/),
    );
    await expect(commit()).rejects.toThrow(/foldgate was cut short/);
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test.each(['repeatable read', 'serializable'])(
    'at %s, a policy that was replaced is not used, and not remembered',
    async (level) => {
      const store = emptyStore('postgres');
      const gate = await store.open();
      const inside = gate.within((await HOSTS[host](store, {}, level)).transaction);
      await inside.ungraded();
      await gate.setPolicy({ implicitWeight: 0.5 });

      await expect(inside.record(CLICK)).rejects.toMatchObject(failure('BUSY'));
      await inside.serve({ requestId: 'r', targetIds: ['a'] });
      await inside.rank(['a'], { profileId: 'bot', id: String });
      expect(gate.policy.implicitWeight).toBe(0.5);
    },
  );

  test('at repeatable read, upkeep that leaves the policy alone stops no write', async () => {
    const store = emptyStore('postgres');
    const gate = await store.open();
    await gate.record({ ...CLICK, targetId: 'other', actorId: 'a' });
    const { transaction, commit } = await HOSTS[host](store, {}, 'repeatable read');
    await gate.within(transaction).record(CLICK);
    await gate.erase({ namespace: 'default', actorId: 'a' });
    await gate.within(transaction).record(CLICK);
    await commit();
    expect(await gate.stats()).toMatchObject({ events: 2 });
  });
});

describePostgres("beside a host's transactions", () => {
  test('setPolicy gets its turn, though one of them is always open', async () => {
    const store = emptyStore('postgres');
    const [gate, db] = [await store.open(), store.host()];
    let isRunning = true;
    const hosts = times(4, async (index) => {
      await setTimeout(75 * index);
      while (isRunning) {
        await db.transaction().execute(async (trx) => {
          await gate.within(trx).record({ ...CLICK, targetId: `t${index}` });
          await setTimeout(300);
        });
      }
    });
    await setTimeout(300);
    const changed = await gate.setPolicy({ implicitWeight: 0.5 }).catch((error) => error);
    isRunning = false;
    await Promise.all(hosts);
    expect(changed).toMatchObject({ implicitWeight: 0.5 });
  });
});
