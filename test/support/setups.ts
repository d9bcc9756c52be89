import { ADAPTERS, afterTest, ENGINES, newStore } from './stores';

function setup(name, engine, open) {
  return {
    name,
    async open(options = {}) {
      const store = newStore(engine);
      const { gate, db } = await open(store, options);
      return { gate, clock: store.clock, rowCounts: () => store.rowCounts(db) };
    },
  };
}

/** Every way in which a host can reach the everyday reads and writes. */
export const SETUPS = [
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
