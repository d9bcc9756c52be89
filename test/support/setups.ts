import { Kysely, PostgresDialect } from 'kysely';
import { emptyStore } from './empty-stores';
import { pgliteSetup } from './pglite';
import { ADAPTERS, afterTest, ENGINES, IS_MUTATING, newStore, POSTGRES_URL } from './stores';

function setup(name, engine, open) {
  return {
    name,
    async open(options = {}) {
      const store = options.policy ? newStore(engine) : emptyStore(engine);
      const { gate, db } = await open(store, options);
      return { gate, clock: store.clock, rowCounts: () => store.rowCounts(db) };
    },
  };
}

const BUILT_IN = [
  ...ADAPTERS.map(({ engine, adapter, writerQueue }) =>
    setup(`${engine}, ${adapter}`, engine, async (store, options) => ({
      gate: await store.open({ writerQueue, ...options }),
    })),
  ),
  ...ENGINES.flatMap((engine) => [
    setup(`${engine}, the host's Kysely`, engine, async (store, options) => ({
      gate: await store.open({ database: { kysely: store.host(), engine }, ...options }),
    })),
    setup(`${engine}, the host's transaction`, engine, async (store, options) => {
      const kysely = store.host();
      const gate = await store.open({ database: { kysely, engine }, ...options });
      const db = await kysely.startTransaction().execute();
      afterTest(() => db.rollback().execute());
      return { gate: gate.within(db), db };
    }),
  ]),
];

const ON_A_CLIENT = setup(
  "postgres, a client of the host's pool",
  'postgres',
  async (store, options) => {
    const pool = store.pool();
    const gate = await store.open({ database: { pool }, ...options });
    const client = await pool.connect();
    afterTest(() => client.release(true));
    await client.query('begin');
    const lent = { connect: async () => ({ query: client.query.bind(client), release() {} }) };
    return {
      gate: gate.within(client),
      db: new Kysely({ dialect: new PostgresDialect({ pool: lent }) }),
    };
  },
);

/** Every way in which a host can reach the everyday reads and writes. */
export const SETUPS = globalThis.onPglite
  ? [pgliteSetup(globalThis.onPglite)]
  : [...BUILT_IN, ...(POSTGRES_URL ? [ON_A_CLIENT] : [])].slice(0, IS_MUTATING ? 1 : undefined);
