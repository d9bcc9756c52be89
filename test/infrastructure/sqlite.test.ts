import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { openInside } from '../support/container';
import { cli, ROOT, runNode } from '../support/processes';
import {
  afterTest,
  CLICK,
  failure,
  KEY,
  newFolder,
  newStore,
  storeAt,
  times,
} from '../support/stores';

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

test('a closed gate leaves only the file itself', async () => {
  const store = newStore();
  const gate = await store.open();
  await gate.record(CLICK);
  await gate.close();
  expect(readdirSync(dirname(store.options.database))).toEqual(['feedback.db']);
});

describe('after a failed rollback has closed the connection', () => {
  async function disconnectedGate(database) {
    const inside = await openInside(newStore(), { database });
    await inside.gate.record(CLICK);
    inside.intercept = (sql, send) => {
      if (sql === 'commit' || sql === 'rollback') throw new Error('injected');
      return send();
    };
    await expect(inside.gate.record(CLICK)).rejects.toMatchObject(failure('STORAGE', 'injected'));
    inside.intercept = (_, send) => send();
    return inside.gate;
  }

  test('a relative path still means the same file in another directory', async () => {
    const [before, first, second] = [process.cwd(), newFolder(), newFolder()];
    afterTest(() => process.chdir(before));
    process.chdir(first);
    const gate = await disconnectedGate('feedback.db');
    process.chdir(second);
    await gate.record(CLICK);
    expect(await gate.stats()).toMatchObject({ events: 2 });
  });

  test('a file that has gone is not replaced by an empty one', async () => {
    const { database } = newStore().options;
    const gate = await disconnectedGate(database);
    rmSync(database);
    await expect(gate.record(CLICK)).rejects.toMatchObject(failure('STORAGE', 'Check the path'));
    expect(readdirSync(dirname(database))).toEqual([]);
  });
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
  // Side files of the reader's would stop the next writer.
  expect(readdirSync(dirname(database))).toHaveLength(1);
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

describe('a reader that cannot write the folder', () => {
  /** Gives a function that asks it how many events there are. */
  function readerOf(database) {
    const program = `const { createFoldGate } = require('foldgate');
      createFoldGate({ database: ':memory:' }).then(() => {
        if (process.getuid() === 0) process.setuid('nobody');
        let gate;
        process.on('message', () => (gate ??= createFoldGate(${JSON.stringify({ database })}))
          .then((open) => open.stats()).then(({ events }) => events, String).then((answer) => process.send(answer)));
      })`;
    const child = spawn(process.execPath, ['-e', program], { cwd: ROOT, stdio: [0, 1, 2, 'ipc'] });
    afterTest(() => child.kill());
    return async () => (child.send('count'), (await once(child, 'message'))[0]);
  }
  function seal(folder) {
    chmodSync(folder, 0o555);
    afterTest(() => chmodSync(folder, 0o700));
  }

  test('follows a writer that was down when it opened', async () => {
    const store = newStore();
    const folder = dirname(store.options.database);
    const write = async (count) => {
      chmodSync(folder, 0o755);
      const gate = await store.open();
      await gate.recordMany(times(count, CLICK));
      seal(folder);
      return gate;
    };
    const close = (gate) => (chmodSync(folder, 0o755), gate.close().then(() => seal(folder)));
    await close(await write(1));
    const count = readerOf(store.options.database);
    expect(await count()).toBe(1);
    await close(await write(9));
    expect(await count()).toBe(10);
    await write(40);
    expect(await count()).toBe(50);
  });

  test.each([
    ['backup.db', ['-wal']],
    ['link.db', ['-wal']],
    ['link.db', ['-wal', '-shm']],
  ])('reads all of a backup as %s, with %j beside it', async (name, sideFiles) => {
    const [store, folder] = [newStore(), newFolder()];
    await (await store.open()).close();
    await (await store.open()).recordMany(times(50, CLICK));
    for (const ending of ['', ...sideFiles])
      execFileSync('cp', [store.options.database + ending, join(folder, `backup.db${ending}`)]);
    symlinkSync(join(folder, 'backup.db'), join(folder, 'link.db'));
    seal(folder);
    expect(await readerOf(join(folder, name))()).toBe(50);
  });
});

test('before SQLite 3.51, where a "noop" checkpoint is a real one, none is asked for', async () => {
  const current = await newStore().open();
  const asked = [];
  const { pragma, prepare } = Sqlite.prototype;
  jest.spyOn(Sqlite.prototype, 'prepare').mockImplementation(function (sql) {
    return prepare.call(this, sql.replace('sqlite_version()', "'3.9.2'"));
  });
  jest.spyOn(Sqlite.prototype, 'pragma').mockImplementation(function (...args) {
    return (asked.push(args[0]), pragma.apply(this, args));
  });
  afterTest(() => jest.restoreAllMocks());
  const older = await newStore().open();
  await setTimeout(20);
  await older.record(CLICK);
  const checkpoints = () => asked.filter((text) => text.includes('wal_checkpoint('));
  expect(checkpoints()).toEqual([]);
  await current.record(CLICK);
  expect(checkpoints()).toHaveLength(1);
});

describe('while an erase rewrites the file', () => {
  /** Its VACUUM holds the write lock until the process is told to go on. */
  async function startErase(store) {
    const program = `const Sqlite = require('better-sqlite3');
      const { exec } = Sqlite.prototype;
      Sqlite.prototype.exec = function (sql) {
        if (sql !== 'vacuum') return exec.call(this, sql);
        exec.call(this, 'begin immediate');
        require('fs').writeSync(1, 'rewriting');
        require('fs').readFileSync(0);
        return exec.call(this, 'commit; vacuum');
      };
      require('foldgate').createFoldGate(${JSON.stringify(store.options)})
        .then((gate) => gate.erase({ namespace: 'default', actorId: 'a' }));`;
    const child = spawn(process.execPath, ['-e', program], { cwd: ROOT });
    afterTest(() => child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    return child;
  }

  test('writers outwait it', async () => {
    const store = newStore();
    const writer = await store.open({ lockTimeoutMs: 0 });
    const erase = await startErase(store);
    const write = writer.record(CLICK);
    await setTimeout(200);
    await once((erase.stdin.end(), erase), 'exit');
    expect(await write).toMatchObject({ kind: 'folded' });
    expect(readdirSync(dirname(store.options.database)).join()).not.toMatch(/erasing/);
  });

  test('Ctrl-C leaves their deadline as it was', async () => {
    const store = newStore();
    const writer = await store.open({ lockTimeoutMs: 0 });
    const erase = await startErase(store);
    await once((erase.kill('SIGINT'), erase), 'exit');
    const rival = new Sqlite(store.options.database).exec('begin immediate');
    const answer = await Promise.race([
      writer.record(CLICK).catch((error) => error),
      setTimeout(10_000, 'still waiting', { ref: false }),
    ]);
    rival.close();
    expect(answer).toMatchObject(failure('BUSY'));
  });
});

test('a process waits for a migration that takes longer than its lock timeout', async () => {
  const { options } = newStore();
  const program = `const Sqlite = require('better-sqlite3');
    const { prepare } = Sqlite.prototype;
    Sqlite.prototype.prepare = function (text) {
      if (text.startsWith('create table "foldgate_pins"')) {
        console.log('migrating');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      }
      return prepare.call(this, text);
    };
    require('foldgate').createFoldGate(${JSON.stringify(options)}).then((gate) => gate.close())`;
  const child = spawn(process.execPath, ['-e', program], { cwd: ROOT });
  const exit = once(child, 'exit');
  await once(child.stdout, 'data');
  const gate = await storeAt(options).open({ lockTimeoutMs: 20 });
  expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
  expect(await exit).toEqual([0, null]);
});

test("Node's permission model is named when it stops the driver", async () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  const program = `require('${ROOT}').createFoldGate({ database: ':memory:' }).catch((error) => console.log(error.message))`;
  const { stdout } = await runNode([flag, '--allow-fs-read=*', '-e', program]);
  expect(stdout).toContain('--allow-addons');
});
