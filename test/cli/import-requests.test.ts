import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { fileWith, runImport, tsv } from '../support/imports';
import { CLI, cliJson } from '../support/processes';
import { collect, DAY, newStore, SLOW_TEST_ENGINES, times } from '../support/stores';

const T = new Date(Date.now() - DAY).toISOString();
const logWith = (...lists) =>
  tsv(['at', 'query', 'shown', 'used'], ...lists.map((each) => [T, 'desk lamp', ...each]));
const told = ({ events }) =>
  events
    .map(({ signal, targetId }) => `${signal.endsWith('positive') ? '+' : '-'}${targetId}`)
    .join(' ');
const SEPARATED = (separator) => ['--requests', '--list-separator', separator];

test.each([
  ['[11, 12, 13]', '[0, 1, 0]', '--requests'],
  ['[11, 12, 13]', '[12]', '--requests'],
  ['[11, 12, 13]', '12', '--requests'],
  ["['11', '12', '13']", '[False, True, False]', '--requests'],
  ['["11","12","13"]', '[0.0, 1.0, 0.0]', '--requests'],
  ['11|12|13', '0|1|0', SEPARATED('|')],
  ['11; 12; 13;', '12', SEPARATED(';')],
  ['[11 12  13]', '[0 1 0]', SEPARATED(' ')],
  ["['11' '12' '13']", "['12']", SEPARATED(' ')],
  ['{11,12,13}', '{12}', SEPARATED(',')],
])('shown %s and used %s are one use of the second', async (shown, used, flags) => {
  const result = await runImport(logWith([shown, used], [shown, 'NULL'], ['[]', '']), flags);
  expect(result.counts).toMatchObject({ imported: 3, used: 1, notShown: 0 });
  expect(told(result)).toBe('-11 +12');
});

test.each([
  ['a b c', 'b', /shown "a b c" looks like several ids.*--list-separator ' '/],
  ['red,blue', 'red', /--list-separator ','/],
  ['[11 12 13]', '12', /looks like a list[^]*--list-separator/],
  ['[11, 12, 13]', '[0, 1]', /each of the 3 targets shown, but has 2/],
  ['[11, 12, 13]', '[0, 2, 0]', /Counts and grades cannot be imported/],
  ['[0, 1]', '[0, 1]', /could be ids, or a 0 or 1/],
])('shown %s and used %s are refused', async (shown, used, message) => {
  expect(await runImport(logWith([shown, used]), '--requests')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
    isCreated: false,
  });
});

test('earlier rows say whether 0 and 1 are ids', async () => {
  const after = async (used) =>
    told(await runImport(logWith(['[7, 8]', used], ['[0, 1]', '[0, 1]']), '--requests'));
  expect([await after('[1, 0]'), await after('[7]')]).toEqual(['+7 -0 +1', '+7 +0 +1']);
});

test('nested results, an embedding and a session are read', async () => {
  const row = {
    at: T,
    q: 'lamp',
    sid: 's1',
    embedding: [1, 2, 3],
    results: [{ id: 7 }, { id: 8, clicked: true }],
  };
  const flags = '--requests --column shown=results.id --column used=results.clicked';
  const run = (more) => runImport(JSON.stringify(row), flags + more, { name: 'log.jsonl' });
  expect((await run(' --column query=q')).stderr).toMatch(/"sid" looks like who acted/);
  expect((await run(' --column query=q --column actorId=sid')).events).toMatchObject([
    { targetId: '7', signal: 'implicit_negative' },
    {
      targetId: '8',
      signal: 'implicit_positive',
      actorId: 's1',
      query: 'lamp',
      sketch: expect.any(String),
    },
  ]);
});

test.each(SLOW_TEST_ENGINES)(
  'an import on %s that is killed and run again equals an unbroken one',
  async (engine) => {
    const rows = times(600, (index) => [
      Date.now() - 30 * DAY + (index >> 1) * 600_000,
      `topic${index % 7}`,
      JSON.stringify(times(4, (place) => (index + place) % 9)),
      index % 3 ? `[${(index + 2) % 9}]` : '',
    ]);
    const file = fileWith(tsv(['at', 'query', 'shown', 'used'], ...rows));
    const [broken, unbroken] = [newStore(engine), newStore(engine)];
    const args = (store) => ['import', file, '--requests', ...store.cliFlags, '--profile', 'p'];
    const gate = await broken.open();

    const child = spawn(process.execPath, [CLI, ...args(broken)]);
    const exit = once(child, 'exit');
    while ((await gate.stats()).events === 0 && child.exitCode === null) await setTimeout(2);
    child.kill('SIGKILL');
    await exit;
    const [{ deduped, imported }] = await Promise.all([
      cliJson(args(broken)),
      cliJson(args(unbroken)),
    ]);
    expect([deduped > 0, imported > 0, deduped + imported]).toEqual([true, true, 600]);

    const contents = async (store) => [
      (await collect((await store.open()).exportEvents({ allNamespaces: true }))).map(
        ({ requestId, targetId, massAfter }) => `${requestId} ${targetId} ${massAfter}`,
      ),
      await store.query('select number, features, used from foldgate_examples order by 1'),
    ];
    expect(await contents(broken)).toEqual(await contents(unbroken));
  },
);
