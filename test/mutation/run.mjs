import { availableParallelism } from 'node:os';
import { Stryker } from '@stryker-mutator/core';
import cluster from '../support/postgres-cluster.ts';
import parts from './parts.js';

const server = await cluster.startCluster({ isQuick: true });
process.env.FOLDGATE_TEST_DATABASE_URL = server.url;
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
    process.env.FOLDGATE_MUTATION = name;
    await new Stryker({
      mutate: parts[name].mutate,
      testRunner: 'mocha',
      buildCommand: 'tsc -p test/mutation',
      mochaOptions: { spec: ['test/mutation/suite.js'] },
      // The tests of units spend most of their time waiting.
      concurrency: availableParallelism() * (name === 'units' ? 3 : 1),
      // A mutant that times out counts as caught, so a busy machine must not make one.
      timeoutMS: 20_000,
      ignorePatterns: ['dist', '.cache'],
      disableTypeChecks: false,
      reporters: ['clear-text', 'progress-append-only', 'json'],
      jsonReporter: { fileName: `reports/${name}.json` },
      clearTextReporter: { reportTests: false, logTests: false },
      thresholds: { break: name === 'units' ? null : 90 },
    }).runMutationTest();
  }
} finally {
  await server.destroy();
}
