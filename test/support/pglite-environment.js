const { createRequire } = require('node:module');
const { join } = require('node:path');
const { TestEnvironment } = require('jest-environment-node');

/** Gives the tests PGlite through the host's Kysely. Jest's own loader can load neither. */
module.exports = class extends TestEnvironment {
  async setup() {
    await super.setup();
    const load = createRequire(join(process.env.FOLDGATE_TEST_HOST, 'package.json'));
    const { Kysely, PGliteDialect } = load('kysely');
    const pglite = new (load('@electric-sql/pglite').PGlite)();
    await pglite.waitReady;
    this.global.onPglite = {
      pglite,
      kysely: new Kysely({ dialect: new PGliteDialect({ pglite }) }),
    };
  }

  async teardown() {
    await this.global.onPglite.pglite.close();
    await super.teardown();
  }
};
