import { randomUUID } from 'node:crypto';
import { createFoldGate } from '../../src';
import { ManualClock } from '../../src/testing';
import { afterTest, countsOf, START, TABLES } from './stores';

export function pgliteSetup({ pglite, kysely }) {
  return {
    name: 'PGlite',
    async open(options = {}) {
      const [schema, clock] = [`test_${randomUUID().slice(0, 8)}`, new ManualClock(START)];
      const gate = await createFoldGate({
        database: { kysely, engine: 'postgres' },
        schema,
        clock,
        ...options,
      });
      afterTest(() => gate.close());
      const rowsOf = async (table) => [
        table,
        (await pglite.query(`select * from ${schema}.foldgate_${table}`)).rows,
      ];
      return {
        gate,
        clock,
        rowCounts: async () => countsOf(Object.fromEntries(await Promise.all(TABLES.map(rowsOf)))),
      };
    },
  };
}
