import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { cli, runNode } from '../support/processes';
import { afterTest, CLICK, failure, KEY, newFolder, newStore, times } from '../support/stores';

test.each([
  [undefined, [2, 1]],
  ['normal', [1, 0]],
])('durability %s sets synchronous and fullfsync to %j', async (durability, levels) => {
  const prepare = jest.spyOn(Sqlite.prototype, 'prepare');
  afterTest(() => prepare.mockRestore());
  await newStore().open({ durability });
  const [db] = prepare.mock.contexts;
  expect(
    ['synchronous', 'fullfsync', 'journal_mode'].map((name) => db.pragma(name, { simple: true })),
  ).toEqual([...levels, 'wal']);
});

test('the write-ahead log shrinks again after an outside reader has gone', async () => {
  const store = newStore();
  const gate = await store.open();
  const walBytes = () => statSync(`${store.options.database}-wal`).size;
  const reader = new Sqlite(store.options.database).exec('begin; select * from foldgate_keys');
  for (let round = 0; round < 8; round++)
    await gate.recordMany(times(200, { ...CLICK, metadata: 'x'.repeat(60_000) }));
  const grown = walBytes();
  reader.close();
  for (let round = 0; round < 3; round++) await gate.record(CLICK);
  expect(walBytes()).toBeLessThan(0.7 * grown);
});

test('what was written reaches the file itself long before the gate is closed', async () => {
  const store = newStore();
  const gate = await store.open();
  for (let round = 0; round < 5; round++) {
    await gate.recordMany(times(180, { ...CLICK, metadata: 'x'.repeat(60_000) }));
    await setTimeout(15);
  }
  expect(statSync(store.options.database).size).toBeGreaterThan(40e6);
});

test("commands that read leave a host's file as it is", async () => {
  const store = newStore();
  const gate = await store.open({ database: { kysely: store.host(), engine: 'sqlite' } });
  await gate.record(CLICK);
  const before = readFileSync(store.options.database);
  for (const command of [['stats'], ['verify'], ['top', '--profile', 'bot']])
    expect(await cli([...command, ...store.cliFlags])).toMatchObject({ status: 0 });
  expect(readFileSync(store.options.database).equals(before)).toBe(true);
});

test.each([
  ['wal', 0o777],
  ['wal', 0o555],
  ['delete', 0o555],
])('a read-only file in %s mode, in a folder of mode %d, can be read', async (journal, mode) => {
  const store = newStore();
  const { database } = store.options;
  const gate = await store.open();
  await gate.record({ ...KEY, signal: 'correction' });
  await gate.close();
  new Sqlite(database).exec(`pragma journal_mode = ${journal}`).close();
  chmodSync(database, 0o444);
  chmodSync(dirname(database), mode);
  afterTest(() => chmodSync(dirname(database), 0o700));

  // Root may write to any file, so the child gives that up once its modules are loaded.
  const program = `const { createFoldGate } = require('foldgate');
    createFoldGate({ database: ':memory:' }).then(async () => {
      if (process.getuid() === 0) process.setuid('nobody');
      const gate = await createFoldGate(${JSON.stringify(store.options)});
      const { code, retryable, message } = await gate.record(${JSON.stringify(CLICK)}).catch((error) => error);
      console.log(JSON.stringify({ code, retryable, message, ...(await gate.posterior(${JSON.stringify(KEY)})) }));
    })`;
  const { stdout, stderr } = await runNode(['-e', program]);
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject({
    code: 'STORAGE',
    retryable: false,
    message: expect.stringContaining('write access'),
    beta: 3,
  });
});

test.each(['file:dev.db', 'sqlite:dev.db'])(
  '%s is not taken as the name of a file',
  async (url) => {
    const cwd = newFolder();
    expect(await cli(['migrate', '--db', url], { cwd })).toMatchObject({
      stderr: expect.stringMatching(/Give the path alone/),
    });
    expect(readdirSync(cwd)).toEqual([]);
    await expect(newStore().open({ database: url, migrate: false })).rejects.toMatchObject(
      failure('INVALID_CONFIG'),
    );
  },
);

test('an erase announces that it rewrites the file, and writers outwait that', async () => {
  const store = newStore();
  const [gate, writer] = [await store.open(), await store.open({ lockTimeoutMs: 0 })];
  const other = new Sqlite(store.options.database);
  afterTest(() => other.close());
  const leftMs = () =>
    other.prepare('select rewriting_until_ms from foldgate_settings').pluck().get() - Date.now();
  const exec = jest.spyOn(Sqlite.prototype, 'exec');
  afterTest(() => exec.mockRestore());

  // This holds the lock in place of a VACUUM that takes long.
  let write;
  exec.mockImplementationOnce(() => {
    expect(leftMs()).toBeGreaterThan(60_000);
    other.exec('begin immediate');
    write = writer.record(CLICK);
    void setTimeout(200).then(() => other.exec('commit'));
  });
  await gate.erase({ namespace: 'default', actorId: 'a' });
  expect(await write).toMatchObject({ kind: 'folded' });
  expect(leftMs()).toBeLessThan(60_000);
});
