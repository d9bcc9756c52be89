import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Settings } from 'luxon';
import { timeReader } from '../../src/cli/times';
import { fileWith, runImport } from '../support/imports';
import { CLI, cliJson } from '../support/processes';
import { afterTest, collect, EMPTY, newStore, SLOW_TEST_ENGINES, times } from '../support/stores';

const HEADER = 'targetId,signal,at\n';
const AT = Date.UTC(2016, 5, 8, 19, 10, 32);

const BIG_IDS = ['-3499919498720038879', '9007199254740993', '9007199254740992'];

test.each([
  ['CSV', `targetId,signal\n${BIG_IDS.map((id) => `${id},correction\n`).join('')}`],
  ['JSON strings', BIG_IDS.map((id) => `{"targetId":"${id}","signal":"correction"}\n`).join('')],
  ['JSON numbers', BIG_IDS.map((id) => `{"targetId":${id},"signal":"correction"}\n`).join('')],
])('ids in %s stay digit for digit', async (_, content) => {
  expect((await runImport(content)).events.map(({ targetId }) => targetId)).toEqual(BIG_IDS);
});

test.each([
  ['1465413032'],
  ['1465413032000'],
  ['1465413032000000'],
  ['1465413032.0004'],
  ['2016-06-08 19:10:32+00:00'],
  ['2016-06-08T21:10:32.000999+0200'],
  ['2016-06-08 19:10:32 UTC'],
  ['20160608T191032Z'],
  ['2016/6/8 9:10:32 -10:00'],
  ['Wed, 08 Jun 2016 19:10:32 GMT'],
  ['2016-06-08 21:10:32', { zone: 'Europe/Paris' }],
  ['2016-06-08T19:10:32Z', { zone: 'Europe/Paris' }],
  ['08/06/2016 19:10:32', { zone: 'UTC', timeFormat: 'dd/MM/yyyy HH:mm:ss' }],
  ['1465413032000', { timeUnit: 'ms' }],
  ['2016-06-08 21:10:32.000000123 +0200 CEST m=+0.000123401'],
  ['2016-06-08 19:10:32 +0000 UTC'],
  ['Wed Jun 08 2016 21:10:32 GMT+0200 (Central European Summer Time)'],
  ['20160608191032', { zone: 'UTC', timeFormat: 'yyyyMMddHHmmss' }],
])('%s is the same instant as the others', (text, options = {}) => {
  expect(timeReader(options)(text).getTime()).toBe(AT);
});

test.each([
  ['01/02/2024 10:00Z', /--time-format/],
  ['2024-02-30T10:00Z', /not a valid/],
  ['10:00', /not a valid/],
  ['2024-02-01', /--zone/],
  ['20240201', /--time-unit/],
  ['202402011000', /--time-format yyyyMMddHHmm /],
  ['20240201100000', /--time-format yyyyMMddHHmmss /],
])('the time %s is not guessed at', (text, message) => {
  expect(() => timeReader({})(text)).toThrow(message);
});

test.each([
  ['8.6.2016 19:10:32', 0],
  ['08/06/16 21:10:32.000 +02:00', 0],
  ['6/8/2016, 7:10:32 PM', 1],
])('the format that is advised for %s reads it', (text, choice) => {
  const formats = [];
  try {
    timeReader({})(text);
  } catch ({ message }) {
    formats.push(...message.matchAll(/--time-format "(.*?)"/g));
  }
  expect(timeReader({ zone: 'UTC', timeFormat: formats[choice][1] })(text).getTime()).toBe(AT);
});

test.each([0, 6])('a time does not depend on the date of the import, here in month %i', (month) => {
  const { now } = Settings;
  afterTest(() => (Settings.now = now));
  Settings.now = () => Date.UTC(2026, month, 1);
  Settings.resetCaches();
  const time = timeReader({ zone: 'America/New_York' })('2024-11-03 01:15');
  expect(time.toISOString()).toBe('2024-11-03T05:15:00.000Z');
  expect(() => timeReader({ timeFormat: 'MMM d HH:mm' })).toThrow(/has no year/);
});

test.each(['Asia/Tokyo', 'America/New_York'])(
  'a time with no zone needs --zone, also under TZ=%s',
  async (TZ) => {
    const content = `${HEADER}a,correction,2026-03-01 09:00\n`;
    expect(await runImport(content, [], { env: { TZ } })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--zone'),
      events: [],
    });
    const { events } = await runImport(content, ['--zone', 'Europe/Paris'], { env: { TZ } });
    expect(events).toMatchObject([{ at: Date.UTC(2026, 2, 1, 8) }]);
  },
);

test.each([
  [
    'semicolons, a title and empty rows',
    `Clicks, June\nsep=;\n\nTarget ID;SIGNAL;At\n;;\ncafé;Implicit Positive;${AT}\n\n`,
  ],
  [
    'tabs, CRLF and UTF-16',
    Buffer.from(`\ufefftarget_id\tsignal\tat\r\ncafé\timplicit_positive\t${AT}\r\n`, 'utf16le'),
  ],
  [
    'a BOM, quotes, spaces and extra cells',
    `\ufeff"targetId", "signal", at, actorId\n"café", implicit_positive, ${AT}, NULL,,`,
  ],
  [
    'a Windows code page',
    Buffer.from(`${HEADER}café,implicit_positive,${AT}`, 'latin1'),
    ['--encoding', 'windows-1252'],
  ],
  [
    'mapped names',
    `id,event,ts\ncafé,view,${AT}\nx,HOVER,${AT}`,
    [
      '--column',
      'targetId=id',
      '--column',
      'signal=event',
      '--column',
      'at=ts',
      '--signal',
      'VIEW=implicit_positive',
      '--signal',
      'HOVER=skip',
    ],
  ],
  [
    'JSON Lines',
    `\r\n{"target_id":"café","Signal":"implicit_positive","at":${AT},"actorId":null}\r\n`,
  ],
])('a file with %s gives the same event as a clean one', async (_, content, flags = []) => {
  const { events } = await runImport(content, flags);
  expect(events).toMatchObject([
    {
      targetId: 'café',
      signal: 'implicit_positive',
      at: AT,
      id: expect.stringMatching(/^import:/),
    },
  ]);
  expect(events[0].actorId).toBeUndefined();
});

test.each([
  [/no column for "targetId".*"item", "signal".*--column targetId=/, 'item,signal\na,correction'],
  [
    /"timestamp" looks like the events' time.*--column at=/,
    `targetId,signal,timestamp\na,correction,${AT}`,
  ],
  [/line 3: it has no time/, `${HEADER}a,correction,${AT}\nb,correction,`],
  [/line 2: it has 4 cells/, `${HEADER}a,b,correction,${AT}`],
  [/line 2: .*spreadsheet has rounded/, `${HEADER}9.0072E+15,correction,${AT}`],
  [/line 2: .*--encoding/, Buffer.from(`${HEADER}café,correction,${AT}`, 'latin1')],
  [/quote that is not closed/, `${HEADER}"a,correction,${AT}`],
  [/line 1: targetId must be a string/, '{"targetId":1.5,"signal":"correction"}'],
  [/is empty/, '\n'],
])('a file is refused with %s', async (message, content) => {
  expect(await runImport(content)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
    isCreated: false,
  });
});

test('a bad row is named by line, and stops the import unless it is skipped', async () => {
  const content = `${HEADER}"two\nlines",correction,${AT}\n\n,correction,${AT}\nc,correction,${AT}\n`;
  const stderr = expect.stringMatching(/line 5: targetId is missing/);
  expect(await runImport(content)).toMatchObject({ status: 1, stderr, events: [] });
  const skipping = await runImport(content, ['--skip-invalid']);
  expect(skipping).toMatchObject({
    status: 0,
    stderr,
    events: [{ targetId: 'two\nlines' }, { targetId: 'c' }],
  });
  expect(skipping.counts).toEqual({
    read: 3,
    folded: 2,
    clamped: 0,
    forcedZero: 0,
    superseded: 0,
    deduped: 0,
    skipped: 0,
    invalid: 1,
  });
});

test.each([[[]], [['--skip-invalid']]])(
  'signals with no mapping are listed, with flags %j',
  async (flags) => {
    expect(await runImport('targetId,signal\na,VIEW\na,LIKE\n', flags)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/"VIEW", "LIKE".*--signal/),
    });
  },
);

test('a dry run checks, and creates nothing', async () => {
  expect(
    await runImport('targetId,signal\na,correction\nb,0', ['--dry-run', '--signal', '0=skip']),
  ).toMatchObject({ counts: { read: 2, skipped: 1, folded: 0 }, isCreated: false });
});

test('20 likes by one person are one vote, and standard input is not imported twice', async () => {
  const store = newStore();
  const input = `targetId,signal,actorId\n${'a,explicit_positive,x\n'.repeat(20)}`;
  const args = [
    'import',
    '-',
    ...store.cliFlags,
    '--profile',
    'p',
    '--policy',
    fileWith('{"explicitWeight": 2}'),
  ];
  expect(await cliJson(args, { input })).toMatchObject({ folded: 20 });
  expect(await cliJson(args, { input })).toMatchObject({ deduped: 20 });
  expect(await cliJson(['top', ...store.cliFlags, '--profile', 'p'])).toMatchObject([
    { targetId: 'a', alpha: 3 },
  ]);
});

test.each(SLOW_TEST_ENGINES)(
  'an import on %s that is killed and run again equals an unbroken one',
  async (engine) => {
    const rows = times(
      20_000,
      (index) => `t${index % 100},implicit_positive,${AT + ((index * 7919) % 9000) * 600_000}\n`,
    );
    const file = fileWith(HEADER + rows.join(''));
    const [broken, unbroken] = [newStore(engine), newStore(engine)];
    const args = (store) => ['import', file, ...store.cliFlags, '--profile', 'p'];
    const gate = await broken.open();
    expect(await broken.rowCounts()).toEqual(EMPTY);

    const child = spawn(process.execPath, [CLI, ...args(broken)]);
    const exit = once(child, 'exit');
    while ((await gate.stats()).events === 0 && child.exitCode === null) await setTimeout(2);
    child.kill('SIGKILL');
    await exit;
    const { deduped } = await cliJson(args(broken));
    expect(deduped > 0 && deduped < 20_000).toBe(true);

    await cliJson(args(unbroken));
    const contents = async (opened) => [
      await opened.top({ profileId: 'p', limit: 100 }),
      (await collect(opened.exportEvents({ allNamespaces: true }))).map(
        ({ id, kind, massAfter }) => `${id} ${kind} ${massAfter}`,
      ),
    ];
    expect(await contents(gate)).toEqual(await contents(await unbroken.open()));
  },
);
