import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createFoldGate } from '../../src';
import { ManualClock } from '../../src/testing';
import { afterTest, START, TABLES } from './stores';

/** PGlite through the newest Kysely, both as they are installed in the host's folder. */
export function pgliteSetup(host) {
  // Node's own loader, because Jest's cannot load these packages.
  const load = process.getBuiltinModule('node:module').createRequire(join(host, 'package.json'));
  const { Kysely, PGliteDialect } = load('kysely');
  const pglite = new (load('@electric-sql/pglite').PGlite)();
  const kysely = new Kysely({ dialect: new PGliteDialect({ pglite }) });
  afterAll(() => kysely.destroy());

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
      const countOf = async (table) => [
        table,
        (await pglite.query(`select from ${schema}.foldgate_${table}`)).rows.length,
      ];
      return {
        gate,
        clock,
        rowCounts: async () => Object.fromEntries(await Promise.all(TABLES.map(countOf))),
      };
    },
  };
}
