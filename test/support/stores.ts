import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { CamelCasePlugin, Kysely, PostgresDialect, sql, SqliteDialect } from 'kysely';
import { Pool } from 'pg';
import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';
import { createFoldGate } from '../../src';
import { ManualClock } from '../../src/testing';

export const POSTGRES_URL = process.env.FOLDGATE_TEST_DATABASE_URL;
// Mutation testing repeats each test thousands of times, so it uses PostgreSQL only where it must.
export const IS_MUTATING = process.env.FOLDGATE_MUTATION !== undefined;
export const IS_SOAKING = process.env.FOLDGATE_SOAK !== undefined;
export const ENGINES = POSTGRES_URL && !IS_MUTATING ? ['sqlite', 'postgres'] : ['sqlite'];
export const describePostgres = POSTGRES_URL ? describe : describe.skip;
export const ADAPTERS = ENGINES.flatMap((engine) => [
  { engine, adapter: 'queue', writerQueue: true },
  { engine, adapter: 'manual', writerQueue: false },
]);

// Slow tests leave the variants that are least likely to differ to the soak. The adapters differ only in
// how they group calls, and PostgreSQL has the more intricate locking.
export const SLOW_TEST_ADAPTERS = ADAPTERS.filter((each) => IS_SOAKING || each.writerQueue);
export const SLOW_TEST_ENGINES = IS_SOAKING ? ENGINES : ENGINES.slice(-1);

export const DAY = 86_400_000;
export const WEEK = 7 * DAY;
export const START = Date.UTC(2025, 0, 1);
export const KEY = { profileId: 'bot', targetId: 'doc' };
export const CLICK = { ...KEY, signal: 'implicit_positive' };

export const TABLES = [
  'keys',
  'events',
  'votes',
  'question_votes',
  'claims',
  'requests',
  'old_serves',
  'queries',
  'remainders',
  'holdings',
  'examples',
  'moves',
  'changes',
  'pins',
];
export const EMPTY = Object.fromEntries([...TABLES, 'serves'].map((table) => [table, 0]));

/** The rows of each table, and the serves that the requests hold. */
export function countsOf(tables) {
  const serves = tables.requests.flatMap((request) => JSON.parse(request.serves));
  return Object.fromEntries(
    Object.entries({ ...tables, serves }).map(([name, rows]) => [name, rows.length]),
  );
}

const cleanups = [];
export const afterTest = (cleanup) => cleanups.push(cleanup);
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'foldgate-test-'));
  afterTest(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The URL of a whole PostgreSQL database. Kysely's migrator reads every schema, and other tests drop theirs. */
export async function newDatabase() {
  const name = newName();
  const pool = new Pool({ connectionString: POSTGRES_URL });
  await pool.query(`create database ${name}`);
  afterTest(() => pool.query(`drop database ${name} with (force)`).finally(() => pool.end()));
  return Object.assign(new URL(POSTGRES_URL), { pathname: `/${name}` }).href;
}

export const newName = () => `test_${randomUUID().slice(0, 8)}`;

/** A place for a new database, a file or a PostgreSQL schema, that is gone after the test. */
export function newStore(engine = 'sqlite', url = POSTGRES_URL) {
  if (engine === 'sqlite') return storeAt({ database: join(newFolder(), 'feedback.db') });
  const store = storeAt({ database: url, schema: newName() });
  afterTest(() => store.query(`drop schema if exists ${store.options.schema} cascade`));
  return store;
}

/** The ways in which a test opens a database and looks into it. */
export function storeAt(options) {
  const { database, schema } = options;
  const clock = new ManualClock(START);

  const newPool = (extra = {}) =>
    new Pool({ connectionString: database, options: `-c search_path=${schema}`, ...extra })
      .on('error', () => {})
      .on('connect', (client) => client.on('error', () => {}));
  const connect = (extra = {}) => {
    const dialect = schema
      ? new PostgresDialect({ pool: newPool(extra) })
      : new SqliteDialect({ database: async () => new Sqlite(database, extra) });
    return new Kysely({ dialect, plugins: [new CamelCasePlugin()] });
  };
  const admin = connect();
  const query = async (text, db = admin) => (await sql.raw(text).execute(db.withoutPlugins())).rows;
  afterTest(() => admin.destroy());

  /** Every row of every table. */
  const dump = async (db = admin) => {
    const tables = {};
    for (const table of TABLES)
      tables[table] = await query(`select * from foldgate_${table} order by seq`, db);
    // It is random.
    for (const key of tables.keys) delete key.revision;
    return tables;
  };

  return {
    engine: schema ? 'postgres' : 'sqlite',
    options,
    clock,
    query,
    dump,
    cliFlags: ['--db', database, ...(schema ? ['--schema', schema] : [])],

    async open(extra = {}) {
      const gate = await createFoldGate({ ...options, clock, ...extra });
      afterTest(() => gate.close());
      return gate;
    },

    /** A host's Kysely instance, with a plugin that would break foldgate's queries. */
    host(extra) {
      const db = connect(extra);
      afterTest(() => db.destroy());
      return db;
    },

    /** A host's `pg` pool, which is not in pipeline mode. */
    pool(extra) {
      const pool = newPool(extra);
      afterTest(() => pool.end());
      return pool;
    },

    async rowCounts(db = admin) {
      return countsOf(await dump(db));
    },

    /** Makes the database itself refuse some writes, until the returned function is called. */
    async refuse(operation, table, condition) {
      const head = `create trigger refuse before ${operation} on ${table} for each row`;
      if (schema) {
        await query(
          `create or replace function refuse() returns trigger language plpgsql as $$ begin raise 'refused'; end $$`,
        );
        await query(`${head} when (${condition}) execute function refuse()`);
      } else {
        await query(`${head} when ${condition} begin select raise(abort, 'refused'); end`);
      }
      return () => query(`drop trigger refuse${schema ? ` on ${table}` : ''}`);
    },
  };
}

export const times = (count, make) =>
  Array.from({ length: count }, (_, index) => (typeof make === 'function' ? make(index) : make));

/** Gives whole numbers below a limit, the same ones for the same seed. */
export function seeded(seed) {
  const generator = xoroshiro128plus(seed);
  return (limit) => unsafeUniformIntDistribution(0, limit - 1, generator);
}

export function kindsOf(outcomes) {
  const counts = {};
  for (const { kind } of outcomes) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** For `toMatchObject`: the same fields, each number to nine decimals. */
export const near = (numbers) =>
  Object.fromEntries(
    Object.entries(numbers).map(([name, value]) => [name, expect.closeTo(value, 9)]),
  );

export const failure = (code, message = '') => ({
  name: 'FoldGateError',
  code,
  message: expect.stringMatching(message),
});
