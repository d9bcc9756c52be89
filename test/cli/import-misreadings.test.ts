import { runImport, tsv } from '../support/imports';
import { DAY } from '../support/stores';

const T = new Date(Date.now() - DAY).toISOString();
const CLICKS = ['--signal', 'implicit_positive'];
const withTargets = (...cells) => tsv(['at', 'targetId'], ...cells.map((cell) => [T, cell]));
const withColumn = (name, value = 'x1') => tsv(['at', 'targetId', name], [T, 'a', value]);
const targetsOf = ({ events }) => events.map(({ targetId }) => targetId);
const refusal = (message) => ({ stderr: expect.stringContaining(message), isCreated: false });

test.each([
  [';', 'p1', 'p2'],
  ['|', 'Toy Story', 'Heat'],
  ['; ', 'red', 'blue'],
  [',', 'doc-9', 'doc-10'],
  [' ', 'N1234', 'N88'],
  [', ', '3f2a9c1e', 'b7d04e55'],
  [';', 'https://a.example/1', 'https://a.example/2'],
])('ids joined by %j are refused, or split, or kept as one', async (between, ...ids) => {
  const [cell, separator] = [ids.join(between), between[0]];
  const run = (...flags) => runImport(withTargets(cell), [...CLICKS, ...flags]);
  expect(await run()).toMatchObject(refusal(`--list-separator '${separator}'`));
  expect(targetsOf(await run('--list-separator', separator))).toEqual(ids);
  expect(targetsOf(await run('--list-separator', ''))).toEqual([cell]);
  const json = JSON.stringify({ at: T, targetId: cell });
  expect(await runImport(json, CLICKS, { name: 'log.jsonl' })).toMatchObject(
    refusal('several ids'),
  );
});

test('titles and addresses are one id each', async () => {
  const ids = [
    'Toy Story 2 (1999)',
    'Washington, D.C.',
    'Desk lamps | Our shop',
    'https://a.example/?a=1;b=2',
  ];
  expect(targetsOf(await runImport(withTargets(...ids), CLICKS))).toEqual(ids);
});

test.each(['NULL', '\\N', 'None', 'undefined', '<NA>', '(not set)', '-'])(
  '%s is no target and no actor',
  async (word) => {
    const file = withTargets('a', word);
    expect(await runImport(file, CLICKS)).toMatchObject(refusal('which means none'));
    const split = await runImport(file, [...CLICKS, '--list-separator', ';']);
    expect([targetsOf(split), split.counts.skipped]).toEqual([['a'], 1]);
    expect((await runImport(withColumn('actorId', word), CLICKS)).events[0]).not.toHaveProperty(
      'actorId',
    );
  },
);

test.each([
  ...[
    'session_id',
    'SessionID',
    'sid',
    'ga_session_id',
    'cookie',
    'Conversation ID',
    'deviceId',
  ].map((name) => [name, 'actorId']),
  ...[
    'user_query',
    'q',
    'Search Term',
    'searchQuery',
    'keywords',
    'question',
    'prompt',
    'query_text',
  ].map((name) => [name, 'query']),
])('a column %s must be mapped to %s, or waived', async (name, field) => {
  const run = (...flags) => runImport(withColumn(name), [...CLICKS, ...flags]);
  expect(await run()).toMatchObject(refusal(`--column ${field}="${name}"`));
  expect((await run('--column', `${field}=${name}`)).events[0][field]).toBe('x1');
  expect((await run('--column', `${field}=`)).events[0]).not.toHaveProperty(field);
});

test('advice is drawn from the rows that will be imported', async () => {
  const run = (...rows) =>
    runImport(
      rows.map((row) => JSON.stringify({ at: T, ...row })).join('\n'),
      [...CLICKS, '--where', 'type=click'],
      { name: 'log.jsonl' },
    );
  const click = { type: 'click', targetId: 'a' };
  expect((await run({ type: 'search', user: 'u1' }, click)).counts).toMatchObject({ folded: 1 });
  expect(await run({ type: 'search', actorId: 'u1' }, { ...click, user: 'u1' })).toMatchObject(
    refusal('"user" looks like'),
  );
  const table = tsv(
    ['at', 'type', 'targetId', 'user'],
    [T, 'search', '', 'u1'],
    [T, 'click', 'a', 'NULL'],
  );
  expect((await runImport(table, [...CLICKS, '--where', 'type=click'])).counts).toMatchObject({
    folded: 1,
  });
});

test('it says how many clicks are too old for ranking', async () => {
  const old = new Date(Date.now() - 365 * DAY).toISOString();
  const { counts, stderr } = await runImport(tsv(['at', 'targetId'], [old, 'a'], [T, 'b']), CLICKS);
  expect(counts).toMatchObject({ folded: 2, tooOld: 1 });
  expect(stderr).toContain('1 row is too old for ranking');
});

test.each([
  ['yyyy-mm-dd', '2025-11-03', 'has no month. That is MM'],
  ['yyyy-MM-dd HH:MM', '2025-11-03 10:05', 'has the month twice'],
  ['yyyy-MM-dd mm', '2025-11-03 10', 'no hour'],
  ['yyyy-MM-dd HH:mm z', '2025-07-01 12:00 BST', 'is ambiguous'],
])('the format %s does not misread %s', async (format, time, message) => {
  const flags = [...CLICKS, '--time-format', format, '--zone', 'UTC'];
  expect(await runImport(tsv(['at', 'targetId'], [time, 'a']), flags)).toMatchObject(
    refusal(message),
  );
});
