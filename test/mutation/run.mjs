import { availableParallelism } from 'node:os';
import { Stryker } from '@stryker-mutator/core';
import cluster from '../support/postgres-cluster.ts';

const DEFAULT_FILES = [
  'domain/**/*.ts',
  'infrastructure/access/*.ts',
  'infrastructure/sql/{session,transactions,turns}.ts',
  'infrastructure/engines/{sqlite,postgres}/driver.ts',
];

const server = await cluster.startCluster('-c fsync=off');
process.env.FOLDGATE_TEST_DATABASE_URL = server.url;
process.env.FOLDGATE_MUTATION = '1';
try {
  await new Stryker({
    mutate: process.argv.length > 2 ? process.argv.slice(2) : DEFAULT_FILES,
    testRunner: 'mocha',
    buildCommand: 'tsc -p test/mutation',
    mochaOptions: { spec: ['test/mutation/suite.js'] },
    incremental: true,
    concurrency: availableParallelism() + 1,
    ignorePatterns: ['dist', 'docs', '.cache'],
    disableTypeChecks: false,
    reporters: ['clear-text', 'progress-append-only', 'json'],
    clearTextReporter: { reportTests: false, logTests: false },
    thresholds: { break: 90 },
  }).runMutationTest();
} finally {
  await server.destroy();
}
