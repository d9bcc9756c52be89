import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { program } from '../../src/cli/program';
import { migrationSql } from '../../src';
import { cliInThisProcess, cliJsonInThisProcess } from '../support/cli-in-this-process';
import { CLI, cli, cliJson, runNode } from '../support/processes';
import { CLICK, DAY, ENGINES, KEY, newFolder, newStore, START, times } from '../support/stores';

const NOW = ['--now', new Date(START).toISOString()];

const argsIn = (folder, command) =>
  command.split(' ').map((arg) => (arg.endsWith('.db') ? join(folder, arg) : arg));

test.each(program().commands.map((command) => command.name()))(
  '%s --help has an example',
  async (name) => {
    expect(await cliInThisProcess([name, '--help'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`Example:\n  foldgate ${name} `),
    });
  },
);

test.each([
  'top --profile p',
  'explain --profile p --target t',
  'export --all-namespaces',
  'stats',
  'report',
  'policy --set actorShare=1',
  'verify',
  'rebuild',
  'prune --before 2020-01-01T00:00Z',
  'erase --namespace n',
  'copy --to copy.db',
])('%s with a mistyped path fails, and creates no file', async (command) => {
  const folder = newFolder();
  expect(await cliInThisProcess(argsIn(folder, `${command} --db typo.db`))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`no database at "${join(folder, 'typo.db')}"`),
  });
  expect(readdirSync(folder)).toEqual([]);
});

test('no database at all is bad usage', async () => {
  expect(await cli(['stats'])).toMatchObject({ status: 2, stderr: expect.stringMatching(/--db/) });
});

test.each([
  ['export --db x.db', /--namespace or --all-namespaces/],
  ['erase --db x.db --all-namespaces', /would erase everything/],
  ['prune --db x.db --before 2020-01-01', /--zone/],
  ['policy --db x.db --set halfLifeMs=7d', /NAME=NUMBER/],
  ['export --db x.db --all-namespaces --requests --signal correction', /cannot be used with/],
  ['import x --db x.db --signal 1=like', /VALUE=SIGNAL/],
  ['stats --db x.db --bd=postgres://user:hunter2@localhost/db', /user:\*\*\*@localhost/],
])('"%s" is bad usage', async (command, message) => {
  expect(await cliInThisProcess(argsIn(newFolder(), command))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

test('migrate --print needs no database', async () => {
  expect((await cli(['migrate', '--print', '--engine', 'postgres'])).stdout).toBe(
    migrationSql({ engine: 'postgres' }),
  );
  expect((await cliInThisProcess(['migrate', '--print', '--from', '1'])).stdout).toBe(
    migrationSql({ engine: 'sqlite', from: 1 }),
  );
});

test("users' text cannot control the terminal, and survives export and import", async () => {
  const [store, other] = [newStore(), newStore()];
  const targetId = '\x1b[2J\x9b\u202e\ufffd\n=1';
  const gate = await store.open();
  const texts = { actorId: targetId, query: targetId, metadata: targetId };
  await gate.record({ ...KEY, targetId, ...texts, signal: 'correction' });
  await gate.serve({ targetIds: [targetId], variant: targetId, ...texts });
  const outputs = [];
  for (const command of [
    ['top', '--profile', 'bot'],
    ['explain', '--profile', 'bot', '--target', targetId],
    ['export', '--all-namespaces'],
    ['export', '--all-namespaces', '--requests'],
    ['report'],
    ['erase', '--all-namespaces', '--actor', targetId],
  ]) {
    outputs.push((await cliInThisProcess([...command, ...store.cliFlags])).stdout);
    expect(outputs.at(-1)).toContain('\\u001b[2J\\u009b\\u202e');
    expect(outputs.at(-1)).not.toMatch(/[^\P{Cc}\n]/u);
  }
  await cliJson(['import', '-', ...other.cliFlags], { input: outputs[2] });
  expect(await (await other.open()).top({ profileId: 'bot' })).toMatchObject([{ targetId }]);
});

test.each(ENGINES)('the commands read and maintain a database on %s', async (engine) => {
  const store = newStore(engine);
  const run = (...args) => cliJsonInThisProcess([...args, ...store.cliFlags]);
  await run('migrate');
  const gate = await store.open();
  await gate.recordMany([
    ...times(16, { ...CLICK, at: START - 2 * DAY }),
    { ...KEY, signal: 'correction', actorId: 'a' },
  ]);

  expect(await run('top', '--profile', 'bot', ...NOW)).toEqual(
    await gate.top({ profileId: 'bot' }),
  );
  expect(await run('explain', '--profile', 'bot', '--target', 'doc', ...NOW)).toEqual(
    await gate.explain(KEY),
  );
  const { stdout } = await cliInThisProcess([
    'explain',
    '--profile',
    'bot',
    '--target',
    'doc',
    ...NOW,
    ...store.cliFlags,
  ]);
  expect(stdout).toMatch(/16 folded, 1 clamped[^]*1\.50 ┼.* cap\n/);

  await store.query('update foldgate_keys set upvotes = 3');
  expect(await cli(['verify', ...store.cliFlags])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/doc .*votes is 3/),
  });
  expect(await run('rebuild')).toEqual({ keys: 1, repaired: 1 });
  expect(await run('prune', '--before', '2024-12-31', '--zone', 'UTC')).toMatchObject({
    events: 16,
  });
  expect(await run('erase', '--namespace', 'default', '--actor', 'a', '--dry-run')).toMatchObject({
    events: 1,
  });

  const copy = join(newFolder(), 'copy.db');
  expect(await run('copy', '--to', copy)).toMatchObject({ keys: 1, events: 1 });
  expect(await cliJson(['stats'], { env: { FOLDGATE_DATABASE: copy } })).toEqual(
    await gate.stats(),
  );
  await run('erase', '--namespace', 'default', '--actor', 'a');
  expect(await run('stats')).toMatchObject({ events: 0 });
  expect(await run('verify')).toEqual({ ok: true, problems: [] });
});

test('the terminal shows what is worst, what people wrote, and how variants compare', async () => {
  const store = newStore();
  const gate = await store.open();
  const shown = async (command) =>
    (await cliInThisProcess([...command.split(' '), ...store.cliFlags])).stdout;
  for (const variant of ['control', 'learning'])
    await gate.serve({
      requestId: variant,
      variant,
      profileId: 'bot',
      query: 'why',
      targetIds: ['doc', 'b'],
    });
  await gate.vote({
    requestId: 'control',
    signal: 'correction',
    targetIds: ['doc'],
    metadata: 'It is 30 days.',
  });
  await gate.used({ requestId: 'learning', targetIds: ['b'] });
  await gate.recordMany(times(20, { ...CLICK, actorId: 'flooder' }));

  const now = `--profile bot --now ${START}`;
  expect(await shown(`top --worst ${now}`)).toMatch(/\ndoc +0\.295 +0 +0 +1 +3\.0 +1\.0\nb /);
  expect(await shown(`explain --target doc ${now}`)).toMatch(/correction +why +It is 30 days\./);
  expect(await shown('report')).toMatch(
    /^No verdict yet: .*\n\nvariant +control +learning\n.*\nsomething used +0\.0% .* 100\.0% \(20\.7 to 100\.0\)[^]*flooder +17\n/,
  );
  expect(
    await cliJsonInThisProcess(['report', '--since', String(START), ...store.cliFlags]),
  ).toEqual(await gate.report());
  expect(
    JSON.parse(await shown(`export --all-namespaces --signal correction --since ${START}`)),
  ).toMatchObject({ metadata: 'It is 30 days.' });
  expect(await shown('stats --namespace none')).toMatch(/^keys +0\n/);
  expect(await shown('policy --set halfLifeMs=9e7 --set prior.beta=2')).toMatch(
    /90000000 \(1 day, 1 hour\)[^]*prior.beta +2/,
  );
});

test.each([
  ['n\n', [], 1],
  ['', [], 1],
  ['y\n', [], 0],
  ['', ['--yes'], 0],
])(
  'erase on a terminal, answered %j with flags %j, leaves %i events',
  async (input, flags, left) => {
    const store = newStore();
    const gate = await store.open();
    await gate.record(CLICK);
    const terminal = ['--import', 'data:text/javascript,process.stdin.isTTY = true'];
    const args = [...terminal, CLI, 'erase', '--namespace', 'default', ...flags, ...store.cliFlags];
    const { status, stdout, stderr } = await runNode(args, { input });
    const what = '1 event, 0 serves, 0 claims, 1 key of namespace "default"';
    expect(stderr.startsWith(`Erase ${what}?`)).toBe(flags.length === 0);
    expect([status, stdout, (await gate.stats()).events]).toEqual([
      left,
      left ? '' : `Erased ${what}.\n`,
      left,
    ]);
  },
);

test('an imported query teaches explain, survives an export, and stays text on the terminal', async () => {
  const [store, twin] = [newStore(), newStore()];
  const rows = ['reset my \u001b[2Jpassword', 'cancel the plan', 'NULL'].flatMap((query) =>
    Array(2).fill(`bot,doc,implicit_positive,a,${query}`),
  );
  const input = ['profileId,targetId,signal,actorId,query', ...rows].join('\n');
  expect(await cliJson(['import', '-', ...store.cliFlags], { input })).toMatchObject({
    folded: 3,
    clamped: 3,
  });
  const exported = await cliInThisProcess(['export', '--all-namespaces', ...store.cliFlags]);
  await cliJson(['import', '-', ...twin.cliFlags], { input: exported.stdout });

  const explain = ['explain', '--profile', 'bot', '--target', 'doc', ...twin.cliFlags];
  const { stdout } = await cliInThisProcess([...explain, '--query', 'Reset it']);
  expect(stdout).toMatch(/0 cap, 3 actorShare[^]*reset my \\u001b\[2Jpassword/);
  expect(stdout).not.toContain('cancel');
  expect((await cliInThisProcess(explain)).stdout).toMatch(
    /clamped \(actorShare\) +0 +a +cancel the plan/,
  );
});
