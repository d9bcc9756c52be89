import { postgresBin, startCluster } from './postgres-cluster';

export default async function setup() {
  if (process.env.FOLDGATE_TEST_REQUIRE_POSTGRES && !postgresBin()) {
    throw new Error('PostgreSQL tests may not be skipped here, but initdb is not installed.');
  }
  if (process.env.FOLDGATE_TEST_DATABASE_URL || !postgresBin()) return;
  globalThis.cluster = await startCluster({ isQuick: true });
  process.env.FOLDGATE_TEST_DATABASE_URL = globalThis.cluster.url;
}
