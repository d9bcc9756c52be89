import { spawnSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { fileWith, runImport } from '../support/imports';
import { CLI, cli } from '../support/processes';
import { DAY, newFolder, newStore, times } from '../support/stores';

const T = '2026-03-01T09:00Z';
const [UP, DOWN, USE] = ['explicit_positive', 'explicit_negative', 'implicit_positive'];
const THUMBS = `--column signal=thumb --signal up=${UP} --signal down=${DOWN}`;
const ago = (days) => new Date(Date.now() - days * DAY).toISOString();
const csv = (...lines) => `${lines.join('\n')}\n`;
const jsonLines = (...rows) => csv(...rows.map((row) => JSON.stringify(row)));
const refusal = (message) => ({
  status: 1,
  stderr: expect.stringMatching(message),
  isCreated: false,
});

const ANSWERS = [
  {
    id: 'f1',
    thumb: 'down',
    chunks: ['x', 'y', 'x'],
    hits: [
      { doc: 'x', hit: true },
      { doc: 'y', hit: false },
    ],
  },
  {
    id: 'f2',
    thumb: 'up',
    chunks: ['y', 'z'],
    hits: [
      { doc: 'y', hit: false },
      { doc: 'z', hit: true },
    ],
  },
];
const VOTES = [
  { targetId: 'x', signal: UP },
  { targetId: 'y', signal: DOWN },
];
const ON_CHUNKS = { counts: { folded: 4 }, scores: 'z 0.714, y 0.500, x 0.286' };
const X_OVER_Y = { counts: { folded: 2 }, scores: 'x 0.714, y 0.286' };

test.each([
  [
    'a quote inside a cell',
    csv('targetId,signal,title', `"x" ,${UP},"Big" sofa`, `y,${DOWN},5" nail`),
    '',
    X_OVER_Y,
  ],
  [
    'spaces inside quotes',
    csv('targetId,signal', `" x ",${UP} `),
    '',
    { scores: ' x  0.714', stderr: expect.stringMatching(/end with a space/) },
  ],
  [
    'an accent that is a separate character',
    csv('targetId,signal', `cafe\u0301,${UP}`),
    '',
    { counts: { folded: 1 }, stderr: expect.stringMatching(/accent as a separate character/) },
  ],
  [
    'a title',
    csv('Votes in March', 'targetId,signal', `x,${UP}`),
    '',
    { stderr: expect.stringMatching(/Line 1 .* title/) },
  ],
  [
    'the same header twice',
    csv('targetId,signal', `x,${UP}`, '\ufeffTarget ID,signal', `y,${DOWN}`),
    '',
    X_OVER_Y,
  ],
  [
    'its own delimiter',
    csv('targetId::signal', `x::${UP}`, `y::${DOWN}`),
    '--delimiter ::',
    X_OVER_Y,
  ],
  ['a JSON array', JSON.stringify(VOTES, null, 2), '', X_OVER_Y],
  [
    'objects on many lines',
    VOTES.map((row) => JSON.stringify(row, null, 1)).join('\n'),
    '',
    X_OVER_Y,
  ],
  [
    'long numbers in an array',
    `[{"targetId":9007199254740993,"signal":"${UP}"}]`,
    '',
    { scores: '9007199254740993 0.714' },
  ],
  [
    'nested values',
    jsonLines(...VOTES.map((vote) => ({ _id: 1, data: { vote } }))),
    '--column targetId=data.vote.target_id --column signal=data.vote.signal --column id=',
    X_OVER_Y,
  ],
  [
    'JSON in a cell',
    csv('info,signal', `"{""doc"":{""id"":""x""}}",${UP}`),
    '--column targetId=info.doc.id',
    { scores: 'x 0.714' },
  ],
  [
    'a dot in a name',
    csv('doc.id,signal', `x,${UP}`),
    '--column targetId=doc.id',
    { scores: 'x 0.714' },
  ],
  ['a list of ids', jsonLines(...ANSWERS), `${THUMBS} --column targetId=chunks`, ON_CHUNKS],
  ['a list of objects', JSON.stringify(ANSWERS), `${THUMBS} --column targetId=hits.doc`, ON_CHUNKS],
  [
    'the first of a list',
    jsonLines(...ANSWERS),
    `${THUMBS} --column targetId=hits.0.doc`,
    { scores: 'y 0.714, x 0.286' },
  ],
  [
    'a filter on a list',
    jsonLines(...ANSWERS),
    `${THUMBS} --column targetId=hits.doc --where hits.hit=true`,
    { counts: { skipped: 2 }, scores: 'z 0.714, x 0.286' },
  ],
  [
    'a list in a cell',
    csv('targetId,thumb', '"[""x"", ""y""]",down', '"[""y"",""z""]",up', '[],up'),
    THUMBS,
    ON_CHUNKS,
  ],
  [
    'no signal column',
    csv('targetId', 'x', 'x', 'y'),
    `--signal ${USE}`,
    { counts: { folded: 3 }, scores: 'x 0.545, y 0.524' },
  ],
  [
    'stars as decimals',
    csv('targetId;signal', 'x;5.0E+00', 'y;1,0'),
    `--signal 5=${UP} --signal 1=${DOWN}`,
    X_OVER_Y,
  ],
  [
    'stars as JSON numbers',
    '{"targetId":"x","signal":5.0}',
    `--signal 5.0=${UP}`,
    { scores: 'x 0.714' },
  ],
  [
    'scores',
    csv('targetId,signal', 'x,0.7', 'x,9.5E-01', 'y,０.１', 'y,0.5', 'y,'),
    `--signal >=0.7=${UP} --signal <=0.3=${DOWN} --signal *=skip`,
    { counts: { folded: 3, skipped: 2 }, scores: 'x 0.800, y 0.286' },
  ],
  [
    'other events',
    csv('targetId,signal', 'x,tap', ',scroll', ',correction', ',exit'),
    `--signal tap=${USE} --signal *=skip`,
    {
      counts: { read: 4, folded: 1, skipped: 3 },
      stderr: expect.stringMatching(/'\*' matched: "scroll"/),
    },
  ],
  [
    'scores of several names',
    csv('targetId,name,signal', 'x,Thumbs,0', 'x,toxic,1', 'y,likes,1'),
    `--where name=thumbs --where name=likes --signal 0=${DOWN} --signal 1=${UP}`,
    { scores: 'y 0.714, x 0.286' },
  ],
  [
    'heavier events',
    csv('targetId,signal', 'seen,view', 'sold,buy'),
    `--signal view=${USE} --signal buy=${USE}:0.5`,
    { scores: 'sold 0.600, seen 0.524' },
  ],
])('a file with %s is read', async (_, content, flags, expected) => {
  expect(await runImport(content, flags)).toMatchObject({ status: 0, ...expected });
});

test.each([
  [
    'a time of another name',
    csv(
      'targetId,signal,wait_time,rated_on',
      ...times(3, `old,${USE},3,${ago(700)}`),
      `new,${USE},5,${ago(7)}`,
    ),
    '',
    /"rated_on" \(or "wait_time"\)/,
    '--column at=rated_on',
    { scores: 'new 0.512, old 0.500' },
  ],
  [
    'a person of another name',
    csv('targetId,thumb,user_agent,userId', 'x,up,a,u', 'x,up,a,u', 'x,down,a,u'),
    THUMBS,
    /column "userId" looks like who/,
    '--column actorId=userId',
    { scores: 'x 0.286' },
  ],
  [
    'a person only in a late row',
    jsonLines(...times(300, VOTES[0]), { ...VOTES[1], meta: { user: { id: 7 } } }),
    '',
    /"meta.user.id"/,
    '--column actorId=',
    { counts: { folded: 301 } },
  ],
  [
    'times without separators',
    csv('targetId,signal,at', `x,${UP},202603010900`),
    '',
    /--time-format yyyyMMddHHmm /,
    '--time-format yyyyMMddHHmm --zone UTC',
    { events: [{ at: Date.parse(T) }] },
  ],
  [
    'no header',
    csv('1\t70\t5', '2\t70\t5', '1\t80\t1'),
    `--column targetId=70 --signal 5=${UP} --signal 1=${DOWN}`,
    /like data, so give --no-header/,
    '--no-header --column targetId=2 --column signal=3',
    { scores: '70 0.800, 80 0.286' },
  ],
  [
    'rows inside an object',
    JSON.stringify({ page: { count: 2, items: VOTES } }, null, 1),
    '',
    /give --rows "page.items"/,
    '--rows page.items',
    X_OVER_Y,
  ],
  [
    'the same on one line',
    JSON.stringify({ items: VOTES, next: null }),
    '--skip-invalid',
    /give --rows "items"/,
    '--rows items',
    X_OVER_Y,
  ],
  [
    'a mode of its own',
    jsonLines({ ...VOTES[0], mode: 'dense' }),
    '',
    /--column mode=/,
    '--column mode=',
    { counts: { folded: 1 } },
  ],
  [
    'a first row without a time',
    jsonLines(VOTES[0], { ...VOTES[1], at: T }),
    '--skip-invalid',
    /no time in line 1/,
    '--column at=at',
    { scores: 'y 0.286' },
  ],
])(
  'for a file with %s, the advice gives the right result',
  async (_, content, flags, message, advised, expected) => {
    expect(await runImport(content, flags)).toMatchObject(refusal(message));
    expect(await runImport(content, `${flags} ${advised}`)).toMatchObject({
      status: 0,
      ...expected,
    });
  },
);

test.each(['feedback_date', 'clicked_at', 'updatedAt', 'CreationDate', 'click_time', 'Zeitpunkt'])(
  'the column %s is taken for a time',
  async (name) => {
    const value = name === 'Zeitpunkt' ? '01.03.2026' : 'yesterday';
    expect(await runImport(csv(`targetId,signal,${name}`, `x,${UP},${value}`))).toMatchObject(
      refusal(`--column at="${name}"`),
    );
  },
);

test.each([
  [
    /On line 3 another header/,
    csv('targetId,signal', `x,${UP}`, 'targetId,signal,actorId', `y,${UP},a`),
    '--skip-invalid',
  ],
  [
    /On line 3 another header/,
    csv('targetId,signal', `x,${UP}`, 'signal,targetId', `${UP},y`),
    `--signal ${UP}`,
  ],
  [/line 1: it is above the header/, csv(`x,${UP}`, 'targetId,signal', `y,${UP}`)],
  [
    /line 2: a quote is not closed, and runs on to line 4/,
    csv('targetId,signal,title', `x,${UP},"Big`, `y,${UP},ok`, `z,${UP},5" nail`),
  ],
  [/looks like a list, but is not valid JSON/, csv('targetId,signal', `"{x,y}",${UP}`)],
  [/both "signal" and "signal" could be/, csv('targetId,signal,signal', `x,${UP},${DOWN}`)],
  [
    /"4 stars" is not a plain number/,
    csv('targetId,signal', 'x,4 stars'),
    `--signal >=4=${UP} --signal *=skip`,
  ],
  [
    /no column for "by.idd"/,
    jsonLines({ ...VOTES[0], by: null }, { ...VOTES[1], by: { id: 1 } }),
    '--column actorId=by.idd',
  ],
  [/no column for "kind"/, jsonLines(...VOTES), '--where kind=vote'],
  [
    /could be what separates the cells. Give --delimiter/,
    'x;1,5\n',
    '--no-header --column targetId=1',
  ],
  [/broken or cut short after row 2/, JSON.stringify(VOTES).slice(0, -1)],
  [/--rows "data" names no list/, JSON.stringify({ items: VOTES }), '--rows data'],
  [/nested deeper than 100/, `[{"targetId":${'['.repeat(100_000)}`],
  [/nested deeper than 100/, `{"targetId":${'['.repeat(100_000)}1`],
  [
    /nested deeper than 100/,
    `{"targetId":"x","signal":"${UP}","a":${'['.repeat(100)}${']'.repeat(100)}}`,
  ],
  [/longer than 4194304/, gzipSync(`targetId,signal\n${' '.repeat(2e7)}`), '', 'log.gz'],
  [/cannot be read: unexpected end/, gzipSync(jsonLines(...VOTES)).subarray(0, -12), '', 'log.gz'],
  ...['targetId,signal\n', '{"targetId":"', '[{"targetId":"'].map((start) => [
    /longer than 4194304/,
    gzipSync(start + 'x'.repeat(2e7)),
    '',
    'log.gz',
  ]),
])('a file is refused with %s', async (message, content, flags = '', name = undefined) => {
  expect(await runImport(content, flags, { name })).toMatchObject(refusal(message));
});

test.each(['iso-8859-8-i', 'iso-2022-jp'])(
  'the encoding %s is refused, not taken for another',
  async (name) => {
    expect(await runImport(jsonLines(...VOTES), ['--encoding', name])).toMatchObject({
      status: 2,
      isCreated: false,
    });
  },
);

test('a file adds nothing again, packed or with more columns, under any policy', async () => {
  for (const at of ['at', 'no']) {
    const store = newStore();
    const content = csv(
      `targetId,signal,${at},note,user`,
      ...['u', 'v', 'v'].map((user) => `x,${USE},${T},hi,${user}`),
    );
    const flags = at === 'at' ? '' : '--column at=';
    const again = async (more, file = content, name = undefined) =>
      (await runImport(file, `${flags} ${more}`, { store, name })).counts;
    expect(await again('--column actorId=')).toMatchObject({ folded: 3 });
    await (await store.open()).setPolicy({ implicitWeight: 0.3 });
    expect(
      await again('--column actorId= --column metadata=note', gzipSync(content), 'log.csv.gz'),
    ).toMatchObject({ deduped: 3 });
    expect(await again(`--column actorId=user --column at=${at}`)).toMatchObject({ deduped: 3 });
  }
});

test('several files fold as one, in either order', async () => {
  const log = (signal, hour) =>
    times(40, (index) => `x,${signal},${Date.parse(T) + (4 * index + hour) * 3_600_000}`);
  const parts = [log(USE, 1), log('implicit_negative', 0)];
  const outcomes = async (...files) =>
    (await runImport(files.map((rows) => csv('targetId,signal,at', ...rows)))).events.map(
      ({ at, kind, id }) => [at, kind, id],
    );
  const joined = await outcomes(parts.flat());
  expect(joined).toHaveLength(80);
  expect([await outcomes(...parts), await outcomes(...parts.toReversed())]).toEqual([
    joined,
    joined,
  ]);

  const shards = ['s1', 's2'].map((shard) =>
    csv('targetId,signal,at,shard', `x,${UP},${T},${shard}`),
  );
  expect(await runImport(shards)).toMatchObject({
    scores: 'x 0.800',
    stderr: expect.stringMatching(/not used: "shard"/),
  });
  expect(await runImport([shards[0], '[{"targetId":"x"},{"signal":"correction"}]'])).toMatchObject(
    refusal(/row 2 of ".*log.csv"/),
  );
});

test('an export whose rows are edited in place is told how to import them', async () => {
  const store = newStore();
  const run = (flags, ...rows) =>
    runImport(csv('id,at,targetId,actorId,thumb', ...rows), `${THUMBS} ${flags}`, { store });
  await run('', `f1,${T},x,u,up`);
  const edited = ['f1,2026-03-02T09:00Z,x,u,down', `f2,${T},y,v,up`];
  expect(await run('', ...edited)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--column id='),
  });
  expect(await run('--column id=', ...edited)).toMatchObject({ scores: 'y 0.714, x 0.286' });
});

test('top says so when all of an old log has decayed', async () => {
  const store = newStore();
  await runImport(csv('targetId,signal,at', `x,${USE},2018-03-01T09:00Z`), '', { store });
  const top = (...flags) => cli(['top', '--profile', 'p', ...flags, ...store.cliFlags]);
  expect((await top()).stderr).toMatch(/decayed.*--now/);
  expect((await top('--now', '2018-03-02T00:00Z')).stderr).toBe('');
});

test('a full disk while sorting is named', () => {
  const [store, TMPDIR] = [newStore(), newFolder()];
  const file = fileWith(jsonLines(...times(700, { ...VOTES[0], metadata: 'x'.repeat(60_000) })));
  const command = [process.execPath, CLI, 'import', file, '--profile', 'p', ...store.cliFlags];
  const env = { ...process.env, TMPDIR, SQLITE_TMPDIR: undefined };
  expect(
    spawnSync('sh', ['-c', 'ulimit -f 100; exec "$@"', 'sh', ...command], {
      env,
      encoding: 'utf8',
    }),
  ).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`temporary directory ${TMPDIR}:`),
  });
});
