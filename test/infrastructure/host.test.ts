import Sqlite from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import { CLICK, EMPTY, ENGINES, failure, KEY, newStore } from '../support/stores';

const claimed = { ...CLICK, claim: { scorerRunId: 'run', serveLedgerId: 'serve' } };

describe.each(ENGINES)("the host's Kysely on %s", (engine) => {
  async function open(options = {}) {
    const store = newStore(engine);
    const db = store.host(engine === 'postgres' ? { max: 1 } : {});
    const gate = await store.open({ database: { kysely: db, engine }, ...options });
    await db.schema.createTable('shopOrders').addColumn('orderId', 'text').execute();
    const order = (trx) => trx.insertInto('shopOrders').values({ orderId: 'o1' }).execute();
    return {
      store,
      db,
      gate,
      order,
      orders: () => db.selectFrom('shopOrders').selectAll().execute(),
    };
  }

  test("commits or rolls back the host's write and the feedback together", async () => {
    const observer = { onOutcomes: jest.fn(), onBatch: jest.fn() };
    const { store, db, gate, order, orders } = await open({ observer });
    const both = async (trx) => {
      await order(trx);
      return gate.within(trx).applyFoldGateAndAppendEvent(claimed);
    };

    const abandoned = db
      .transaction()
      .execute((trx) => both(trx).then(() => Promise.reject(new Error('no sale'))));
    await expect(abandoned).rejects.toThrow('no sale');
    expect([await orders(), await store.rowCounts()]).toEqual([[], EMPTY]);

    expect(await db.transaction().execute(both)).toMatchObject({ kind: 'folded' });
    expect([await orders(), await store.rowCounts()]).toEqual([
      [{ orderId: 'o1' }],
      { ...EMPTY, keys: 1, events: 1, claims: 1 },
    ]);
    expect([observer.onOutcomes.mock.calls, observer.onBatch.mock.calls]).toEqual([[], []]);
  });

  test("leaves the host's transaction usable after a failed statement", async () => {
    const { store, db, gate, order, orders } = await open();
    await store.refuse('insert', 'foldgate_events', 'new.signal = 0');
    await db.transaction().execute(async (trx) => {
      await expect(gate.within(trx).applyFoldGateAndAppendEvent(claimed)).rejects.toMatchObject(
        failure('STORAGE'),
      );
      await order(trx);
    });
    expect([await orders(), await store.rowCounts()]).toEqual([[{ orderId: 'o1' }], EMPTY]);
  });

  test('names within() instead of hanging when the root is used inside a transaction', async () => {
    const { store, db, gate } = await open({ lockTimeoutMs: 200 });
    await db.transaction().execute(async () => {
      await expect(gate.record(CLICK)).rejects.toMatchObject(failure('BUSY', /within/));
      await expect(gate.posterior(KEY)).rejects.toMatchObject(failure('BUSY', /within/));
    });
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1 });
    expect(await store.rowCounts()).toEqual(EMPTY);
    expect(() => gate.within(db)).toThrow(/must be a Kysely transaction/);
  });

  test('stays open after the gate is closed', async () => {
    const { gate, orders } = await open();
    await gate.close();
    expect(await orders()).toEqual([]);
  });
});

test("the host's SQLite connection does not sleep on a lock, and keeps its own timeout", async () => {
  const store = newStore();
  const own = await store.open();
  const db = store.host({ timeout: 600_000 });
  const gate = await store.open({ database: { kysely: db, engine: 'sqlite' }, lockTimeoutMs: 50 });
  await store
    .host()
    .transaction()
    .execute(async (trx) => {
      await own.within(trx).record(CLICK);
      await expect(gate.record(CLICK)).rejects.toMatchObject(failure('BUSY'));
    });
  expect(await store.query('pragma busy_timeout', db)).toEqual([{ timeout: 600_000 }]);
});

test("within() answers BUSY at once when the host's SQLite snapshot is stale", async () => {
  const store = newStore();
  const gate = await store.open({ lockTimeoutMs: 600_000 });
  await store
    .host()
    .transaction()
    .execute(async (trx) => {
      await gate.within(trx).posterior(KEY);
      await gate.record(CLICK);
      await expect(gate.within(trx).record(CLICK)).rejects.toMatchObject(failure('BUSY'));
    });
});

test("within() writes nothing more once SQLite has ended the host's transaction", async () => {
  const store = newStore();
  const gate = await store.open();
  await store.query(
    "create trigger abandon before insert on foldgate_events when new.signal = 4 begin select raise(rollback, 'ended'); end",
  );
  const abandoned = store
    .host()
    .transaction()
    .execute(async (trx) => {
      await gate
        .within(trx)
        .record({ ...KEY, signal: 'correction' })
        .catch(() => {});
      await gate.within(trx).record(CLICK);
    });
  await expect(abandoned).rejects.toMatchObject({ message: expect.stringMatching(/transaction/) });
  expect(await store.rowCounts()).toEqual(EMPTY);
});

/** As libSQL's driver does, it runs each statement by itself unless Kysely began a transaction. */
class AutocommitDialect extends SqliteDialect {
  constructor(private readonly sqlite) {
    super({ database: sqlite });
  }

  createDriver() {
    const [driver, { sqlite }] = [super.createDriver(), this];
    let isBegun = false;
    const set = (statement) => async () => {
      sqlite.exec(statement);
      isBegun = statement === 'begin';
    };
    return {
      init: () => driver.init(),
      destroy: () => driver.destroy(),
      releaseConnection: () => driver.releaseConnection(),
      beginTransaction: set('begin'),
      commitTransaction: set('commit'),
      rollbackTransaction: set('rollback'),
      async acquireConnection() {
        const connection = await driver.acquireConnection();
        const isIgnored = ({ sql }) => !isBegun && /^(begin|commit|rollback)/.test(sql);
        return {
          executeQuery: async (query) =>
            isIgnored(query) ? { rows: [] } : connection.executeQuery(query),
        };
      },
    };
  }
}

test('a unit is atomic on a dialect where a raw BEGIN is no transaction', async () => {
  const store = newStore();
  const kysely = new Kysely({ dialect: new AutocommitDialect(new Sqlite(store.options.database)) });
  const gate = await store.open({ database: { kysely, engine: 'sqlite' } });
  await store.refuse('insert', 'foldgate_events', 'new.signal = 0');
  await expect(gate.record(CLICK)).rejects.toMatchObject(failure('STORAGE', /refused/));
  expect(await store.rowCounts()).toEqual(EMPTY);
  await kysely.destroy();
});
