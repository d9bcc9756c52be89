import { postgresBin } from './postgres-cluster';

export default async function teardown() {
  await globalThis.cluster?.destroy();
  if (!process.env.FOLDGATE_TEST_DATABASE_URL) {
    console.warn(
      '\nSkipped every PostgreSQL test. Install PostgreSQL, or set FOLDGATE_TEST_DATABASE_URL.',
    );
  } else if (!postgresBin()) {
    console.warn(
      '\nSkipped the PostgreSQL restart test, which needs initdb to start its own server.',
    );
  }
}
