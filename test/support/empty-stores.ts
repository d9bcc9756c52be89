import { readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'pg';
import { createFoldGate } from '../../src';
import { afterTest, IS_MUTATING, newName, newStore, POSTGRES_URL, storeAt, TABLES } from './stores';

const schema = newName();
let [emptyFile, pool, isSchemaTaken] = [];

/** Gives the schema back the rows and the sequence numbers that it had when it was new. */
const EMPTYING = [
  'drop function if exists refuse cascade',
  ...[...TABLES, 'settings'].map((table) => `delete from foldgate_${table}`),
  'insert into foldgate_settings table first_settings',
  `select setval(sequencename::regclass, 1, false) from pg_sequences where schemaname = '${schema}'`,
].join(';');

async function makeTables() {
  const folder = await mkdtemp(join(tmpdir(), 'foldgate-test-'));
  const database = join(folder, 'empty.db');
  await (await createFoldGate({ database })).close();
  emptyFile = readFileSync(database);
  await rm(folder, { recursive: true });

  if (!POSTGRES_URL) return;
  await (await createFoldGate({ database: POSTGRES_URL, schema })).close();
  pool = new Pool({ connectionString: POSTGRES_URL, options: `-c search_path=${schema}` });
  await pool.query('create table first_settings as table foldgate_settings');
}

// Mutation testing must see which test runs which code, so there each test makes its own tables.
if (!IS_MUTATING) beforeAll(makeTables);
afterAll(() => pool?.query(`drop schema ${schema} cascade`).finally(() => pool.end()));

/**
 * A store with empty tables and the default policy, for a test that does not change the tables
 * themselves. Making them takes longer than most tests, so a test file does it once.
 */
export function emptyStore(engine = 'sqlite') {
  if (IS_MUTATING) return newStore(engine);
  if (engine === 'sqlite') {
    const store = newStore();
    writeFileSync(store.options.database, emptyFile);
    return store;
  }
  if (isSchemaTaken) return newStore(engine);
  isSchemaTaken = true;
  afterTest(async () => {
    await pool.query(EMPTYING);
    isSchemaTaken = false;
  });
  return storeAt({ database: POSTGRES_URL, schema });
}
