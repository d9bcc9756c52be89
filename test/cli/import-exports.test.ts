import { gzipSync } from 'node:zlib';
import { runImport } from '../support/imports';
import { DOWN, UP, USE } from '../support/ranking';
import { newStore, times } from '../support/stores';

// Each file is made up, in the shape of some tool's export.

const csv = (...lines) => `${lines.join('\n')}\n`;
const RATINGS = `--signal >=2=${UP} --signal *=${DOWN}`;
const timesOf = ({ events }) => events.map(({ at }) => new Date(at).toISOString());

test("a rater's votes on two queries both count", async () => {
  const store = newStore();
  const file = csv('query,doc,judge,grade', 'boots,hiker,j,3', 'boots wax,hiker,j,0');
  await runImport(
    file,
    `--column targetId=doc --column actorId=judge --column signal=grade ${RATINGS}`,
    { store },
  );
  const gate = await store.open({ clock: undefined });
  const scoreFor = async (query) =>
    (await gate.rank(['hiker'], { profileId: 'p', id: String, query }))[0].score;
  expect(await scoreFor('boots')).toBeGreaterThan(1);
  expect(await scoreFor('boots wax')).toBeLessThan(1);
});

test('a list of ratings on one target gives a vote for each', async () => {
  const marks = [
    { grade: 3, by: 'a' },
    { grade: 0, by: 'b' },
    { grade: 3, by: 'c' },
  ];
  const book = {
    rated: [
      { id: 'r', doc: 'hiker', marks },
      { id: 's', doc: 'unrated', marks: [] },
    ],
  };
  const flags = `--rows rated --column targetId=doc --column signal=marks.grade ${RATINGS}`;
  for (const actor of ['marks.by', '']) {
    expect(
      await runImport(JSON.stringify(book), `${flags} --column actorId=${actor}`),
    ).toMatchObject({
      counts: { folded: 3, skipped: 1 },
      events: marks.map(({ grade, by }) => ({
        signal: grade ? UP : DOWN,
        ...(actor && { actorId: by }),
      })),
    });
  }
});

describe.each(['', '2026-03-01T09:00Z'])('a column for each rater, at the time "%s",', (at) => {
  const file = at
    ? csv('targetId,first,second,at', `hiker,3,3,${at}`)
    : csv('targetId,first,second', 'hiker,3,3');
  const importColumn = (store, name, more = '') =>
    runImport(file, `--column signal=${name} ${RATINGS} ${more}`, { store });

  test('counts each with --actor, and once', async () => {
    const store = newStore();
    for (const name of ['first', 'second', 'first'])
      await importColumn(store, name, `--actor ${name}`);
    expect((await importColumn(store, 'second', '--actor second')).events).toMatchObject([
      { actorId: 'first' },
      { actorId: 'second' },
    ]);
  });

  test('warns without it, and the advice gives both votes', async () => {
    const store = newStore();
    await importColumn(store, 'first');
    expect((await importColumn(store, 'second')).stderr).toMatch(/again with --actor NAME/);
    expect((await importColumn(store, 'second', '--actor second')).scores).toBe('hiker 0.800');
  });
});

test('counts are refused as weights, with no advice to skip them', async () => {
  const file = csv('targetId,visits', '/a,90', '/b,1');
  const { status, stderr } = await runImport(file, `--signal ${USE} --column weight=visits`);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/A weight is not a count/)]);
  expect(stderr).not.toMatch(/--/);
});

test.each([
  [`['x', 'y']`, ['x', 'y']],
  [`('x',)`, ['x']],
  [`[""it's"", 'a, b', 'caf\\xe9']`, ["it's", 'a, b', 'café']],
])("Python's list %s gives an event for each", async (list, targetIds) => {
  const { events } = await runImport(csv('targetId,page', `"${list}",1`), `--signal ${USE}`);
  expect(events.map(({ targetId }) => targetId)).toEqual(targetIds);
});

test.each([`['x' 'y']`, `['x', 12345678901234567891]`])('the list %s is refused', async (list) => {
  expect(await runImport(csv('targetId,page', `"${list}",1`), `--signal ${USE}`)).toMatchObject({
    status: 1,
    isCreated: false,
  });
});

test.each([
  ['2026-03-01', '2026-03-01T18:30:00Z'],
  ['20260301', '1772389800000000'],
])('beside the date %s, the advice is the column that has the time of day', async (date, time) => {
  const file = csv('targetId,event_date,event_timestamp', `x,${date},${time}`);
  const [, advised] = /Give --column at="(\w+)"/.exec(
    (await runImport(file, `--signal ${USE}`)).stderr,
  );
  expect(timesOf(await runImport(file, `--signal ${USE} --column at=${advised}`))).toEqual([
    '2026-03-01T18:30:00.000Z',
  ]);
});

test.each([
  ['2024-10-27T02:15:00+01:00[Europe/Berlin]', [], '01:15'],
  ['2024-10-27T02:15:00+02:00[Europe/Berlin]', [], '00:15'],
  ['2024-10-27T02:15:00[Europe/Berlin]', [], '00:15'],
  ['2024-10-27 02:15 +01:00 Europe/Berlin', ['--time-format', 'yyyy-MM-dd HH:mm ZZ z'], '01:15'],
])('in a repeated hour, %s keeps its offset', async (at, flags, utc) => {
  const imported = await runImport(csv('targetId,at', `x,${at}`), ['--signal', USE, ...flags]);
  expect(timesOf(imported)).toEqual([`2024-10-27T${utc}:00.000Z`]);
});

test("a zone's letters are refused, and the name that is advised is right", async () => {
  const importIn = (zone) =>
    runImport(csv('targetId,at', 'x,2024-06-01 12:00'), `--signal ${USE} --zone ${zone}`);
  const { status, stderr } = await importIn('BST');
  expect([status, (await importIn('ist')).status]).toEqual([2, 2]);
  expect(timesOf(await importIn(/(\S+) for BST/.exec(stderr)[1]))).toEqual([
    '2024-06-01T11:00:00.000Z',
  ]);
  expect(timesOf(await importIn('UTC'))).toEqual(['2024-06-01T12:00:00.000Z']);
});

test.each([0, 1, 512, 200_000])(
  'a .gz with %d zeros after each member is read whole',
  async (zeros) => {
    const members = ['targetId\n', 'x\n', times(3000, (index) => `t${index}\n`).join('')];
    const file = Buffer.concat(members.flatMap((text) => [gzipSync(text), Buffer.alloc(zeros)]));
    const { counts } = await runImport(file, `--signal ${USE}`, { name: 'log.csv.gz' });
    expect(counts).toMatchObject({ folded: 3001 });
  },
);

test.each([
  ['%s\n', ''],
  ['[%s]', ''],
  ['{"rows":[%s]}', '--rows rows'],
])('a key that is given twice is refused in %j', async (shape, flags) => {
  const file = shape.replace('%s', `{"targetId":"x","signal":"${UP}","targetId":"y"}`);
  expect(await runImport(file, flags)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/1: .*Duplicate key/),
  });
});
