import { hash } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { importInto } from '../../src';
import { emptyStore } from '../support/empty-stores';
import {
  CLICK,
  collect,
  DAY,
  EMPTY,
  ENGINES,
  failure,
  KEY,
  near,
  newStore,
  START,
  times,
} from '../support/stores';

const NONE = {
  read: 0,
  folded: 0,
  clamped: 0,
  forcedZero: 0,
  superseded: 0,
  deduped: 0,
  skipped: 0,
  invalid: 0,
};
const exported = (gate) => collect(gate.exportEvents({ allNamespaces: true }));
const claim = { scorerRunId: 'run', serveLedgerId: 'serve' };

async function fill(gate) {
  await gate.recordMany([
    { ...CLICK, at: START - 3 * DAY },
    { ...CLICK, id: 'e1', metadata: { a: [1] } },
    { ...KEY, signal: 'correction', actorId: 'a' },
  ]);
  await gate.applyFoldGateAndAppendEvent({ ...CLICK, weight: 0.25, claim });
  const serves = [
    ...(await gate.serve({ profileId: 'bot', targetIds: ['doc', 'b'], query: 'q' })),
    ...(await gate.serve({ targetIds: ['doc'] })),
  ];
  const pass = {
    scorerRunId: 'run',
    grades: [serves[0], serves[2]].map(({ serveLedgerId }) => ({
      serveLedgerId,
      grade: 'contradicted',
    })),
  };
  await gate.grade(pass);
  return pass;
}

describe.each(ENGINES)('on %s', (engine) => {
  const open = () => emptyStore(engine).open();

  test('an export imports back with its modes, weights and claims', async () => {
    const [source, target] = [await open(), await open()];
    await fill(source);
    expect(await target.importEvents(source.exportEvents({ allNamespaces: true }))).toEqual({
      ...NONE,
      read: 6,
      folded: 4,
      forcedZero: 2,
    });

    const [original, imported] = [await exported(source), await exported(target)];
    expect(original.slice(2)).toMatchObject([
      { actorId: 'a' },
      { weight: 0.25, claim },
      { mode: 'forcedZero' },
      { profileId: null },
    ]);
    expect(Object.keys(original[2]).sort().join()).toBe(
      'actorId,at,effectiveWeight,eventId,kind,mode,namespace,profileId,receivedAt,signal,targetId',
    );
    expect(imported).toEqual(
      original.map((event) => ({ id: expect.stringMatching(/^import:/), ...event })),
    );
    expect(await target.applyFoldGate({ ...KEY, claim })).toEqual({ kind: 'deduped' });
  });

  test('a log out of time order gives the same database as the sorted log', async () => {
    const sorted = times(2500, (index) => ({
      ...KEY,
      targetId: `t${index % 7}`,
      signal: index % 3 ? 'implicit_positive' : 'implicit_negative',
      at: START - (2500 - index) * 3_600_000,
    }));
    const shuffled = [
      ...sorted.filter((_, index) => index % 2).reverse(),
      ...sorted.filter((_, index) => index % 2 === 0),
    ];
    const [first, second] = [emptyStore(engine), emptyStore(engine)];
    const progress = [];
    await (
      await first.open()
    ).importEvents(sorted, { onProgress: (each) => progress.push(Object.values(each).join(' ')) });
    await (await second.open()).importEvents(shuffled);
    expect(await second.dump()).toEqual(await first.dump());
    expect(progress).toEqual([
      'checking 2000',
      'checking 2500',
      'folding 2000 2500',
      'folding 2500 2500',
    ]);
  });

  test('identical rows are separate events, and a grown log adds only its new rows', async () => {
    const gate = await open();
    const log = (count) =>
      times(count, (index) => ({ ...CLICK, targetId: `t${index % 2}`, at: START }));
    expect(await gate.importEvents(log(2500))).toEqual({
      ...NONE,
      read: 2500,
      folded: 30,
      clamped: 2470,
    });
    expect(await gate.importEvents(log(2503))).toEqual({
      ...NONE,
      read: 2503,
      deduped: 2500,
      clamped: 3,
    });
  });

  test('rows with no time are known by their source as well', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.importEvents([CLICK, CLICK]);
    store.clock.advance(DAY);
    expect(await gate.importEvents([CLICK, CLICK])).toMatchObject({ deduped: 2 });
    expect(await gate.importEvents([CLICK, CLICK, CLICK])).toMatchObject({ folded: 3 });
    expect(await gate.importEvents([CLICK, CLICK], { sourceId: () => 'another' })).toMatchObject({
      folded: 2,
    });
  });

  test('a row is the same with or without its actor, and matches one logged row', async () => {
    const gate = await open();
    const by = (...actorIds) => actorIds.map((actorId) => ({ ...CLICK, at: START, actorId }));
    await gate.importEvents(by(undefined, 'a'));
    expect(await gate.importEvents(by('b', undefined, 'a'))).toMatchObject({
      folded: 1,
      deduped: 2,
    });
    expect((await exported(gate)).at(-1)).toMatchObject({ actorId: 'b' });
    expect(await gate.importEvents(by(undefined, undefined, 'a', 'c'))).toMatchObject({
      folded: 1,
      deduped: 3,
    });
    expect(await gate.importEvents([{ ...by('a')[0], id: 'own' }])).toMatchObject({ deduped: 1 });
    const others = [{ namespace: 'other' }, { claim }, { at: START - 1 }, { signal: 'correction' }];
    expect(
      await gate.importEvents(others.map((other) => ({ ...by('a')[0], ...other }))),
    ).toMatchObject({ folded: 4 });
  });

  test('a few rows are found among many that were imported before', async () => {
    const gate = await open();
    const log = times(1500, (index) => ({ ...CLICK, at: START - 1000 * index }));
    await gate.importEvents(log);
    const few = [0, 700, 1499].map((index) => ({ ...log[index], actorId: 'a' }));
    expect(await gate.importEvents(few)).toMatchObject({ read: 3, deduped: 3 });
  });

  test('an export that was imported in part adds only the rest', async () => {
    const [source, gate] = [await open(), await open()];
    await source.importEvents(times(3, { ...CLICK, at: START }));
    const rows = await exported(source);
    await gate.importEvents(rows.slice(0, 1));
    expect(await gate.importEvents(rows)).toMatchObject({ deduped: 1, folded: 2 });
  });

  test('a refused import creates no tables, and one that passes does', async () => {
    const store = newStore(engine);
    await expect(importInto(store.options, [CLICK, KEY])).rejects.toThrow(/line 2/);
    await expect(store.open({ migrate: false })).rejects.toMatchObject({ schemaVersion: 0 });
    expect(await importInto(store.options, [CLICK])).toMatchObject({ folded: 1 });
    expect(await importInto(store.options, [CLICK])).toMatchObject({ deduped: 1 });
  });

  test('bad rows and id conflicts are named, and stop everything unless skipped', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.record({ ...CLICK, id: 'stored' });
    const rows = [
      { ...CLICK, id: 'a' },
      { ...CLICK, targetId: 7 },
      { ...CLICK, id: 'a', actorId: 'x' },
      { ...CLICK, id: 'stored', actorId: 'x' },
      { line: 50, problem: 'it is torn.' },
      { ...CLICK, id: 'stored' },
      { ...CLICK, id: 'a' },
    ];
    await expect(gate.importEvents(rows)).rejects.toMatchObject(
      failure(
        'INVALID_INPUT',
        /4 of 7 rows are invalid.\n {2}line 2: targetId.*\n {2}line 3: id "a".*on line 1.\n {2}line 4: .*in the database.\n {2}line 50: it is torn.$/,
      ),
    );
    expect(await gate.importEvents(rows, { skipInvalid: true, dryRun: true })).toEqual({
      ...NONE,
      read: 7,
      invalid: 4,
    });
    expect(await store.rowCounts()).toEqual({ ...EMPTY, keys: 1, events: 1 });

    const [onInvalid, onProgress] = [jest.fn(), jest.fn()];
    expect(await gate.importEvents(rows, { skipInvalid: true, onInvalid, onProgress })).toEqual({
      ...NONE,
      read: 7,
      invalid: 4,
      folded: 1,
      deduped: 2,
    });
    expect(onInvalid.mock.calls.map(([{ line }]) => line)).toEqual([2, 3, 4, 50]);
    expect(onProgress).toHaveBeenLastCalledWith({ step: 'folding', done: 3, total: 3 });
    await expect(gate.importEvents(times(12, KEY), { skipInvalid: true })).rejects.toThrow(
      /line 10: signal.*\n {2}and 2 more$/,
    );
  });

  test('implicit rows before the cut are skipped, and an old click has next to no mass', async () => {
    const gate = await open();
    const yearAgo = START - 365 * DAY;
    await gate.prune({ before: yearAgo });
    const rows = [
      { ...CLICK, at: yearAgo - 1 },
      { ...KEY, signal: 'correction', at: yearAgo - 1 },
      { ...CLICK, at: yearAgo },
    ];
    const onProgress = jest.fn();
    expect(await gate.importEvents(rows, { onProgress })).toEqual({
      ...NONE,
      read: 3,
      skipped: 1,
      tooOld: 1,
      folded: 2,
    });
    expect(onProgress).toHaveBeenLastCalledWith({ step: 'folding', done: 2, total: 2 });
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1, beta: 3, implicitMass: 0 }));
  });

  test.each(ENGINES)('a copy to %s answers as its source does', async (targetEngine) => {
    const store = newStore(targetEngine);
    const source = await newStore(engine).open({ policy: { halfLifeMs: DAY } });
    const pass = await fill(source);
    await source.applyFoldGate({ ...KEY, claim: { ...claim, serveLedgerId: 'bare' } });
    await source.recordMany(times(1200, { ...CLICK, targetId: 'busy' }));
    await source.prune({ before: START - DAY });

    expect(await source.copyTo(store.options)).toEqual({
      keys: 3,
      events: 1205,
      votes: 1,
      questionVotes: 1,
      examples: 0,
      moves: 0,
      changes: 0,
      pins: 0,
      requests: 2,
      remainders: 1,
      claims: 4,
      queries: 1,
      oldServes: 0,
    });
    const answers = async (gate) => [
      await gate.posterior(KEY),
      await gate.voteOf({ ...KEY, actorId: 'a' }),
      await gate.ungraded(),
      await gate.ungradedRequests(),
      await gate.explain(KEY),
      await gate.stats(),
      await exported(gate),
      await gate.record({ ...CLICK, id: 'e1' }),
      await gate.grade(pass),
      (await gate.record({ ...CLICK, targetId: 'new' })).kind,
      (await gate.serve({ targetIds: ['x'], query: 'r' })).length,
      await gate.verify(),
    ];
    expect(await answers(await store.open())).toEqual(await answers(source));
    await expect(source.copyTo(store.options)).rejects.toMatchObject(
      failure('INVALID_CONFIG', /not empty/),
    );
  });

  test.each(ENGINES)('a copy to %s gives out no number of an erased event', async (target) => {
    const [source, store] = [await open(), newStore(target)];
    const [, erased] = await source.recordMany([CLICK, { ...CLICK, actorId: 'a' }]);
    await source.erase({ namespace: 'default', actorId: 'a' });
    await source.copyTo(store.options);
    const { eventId } = await (await store.open()).record(CLICK);
    expect(Number(eventId)).toBeGreaterThan(Number(erased.eventId));
  });

  test('export and import keep queries and the votes of each request', async () => {
    const [source, gate] = [await open(), await open()];
    for (const [requestId, signal] of [
      ['r1', 'explicit_positive'],
      ['r2', 'correction'],
      ['r2', 'retraction'],
    ]) {
      for (const actorId of ['a', undefined]) {
        const request = { requestId: `${requestId}${actorId}` };
        await source.serve({
          ...request,
          actorId,
          profileId: 'bot',
          query: `about ${requestId}`,
          targetIds: ['x', 'doc'],
        });
        await source.used({ ...request, targetIds: ['doc'] });
        await source.vote({ ...request, signal, targetIds: ['doc'] });
      }
    }
    const rows = await exported(source);
    await gate.importEvents(rows);
    const rank = (each, query) => each.rank(['x', 'doc'], { profileId: 'bot', id: String, query });
    for (const query of ['about r1', 'about r2', undefined])
      expect(await rank(gate, query)).toEqual(await rank(source, query));
    expect(await gate.voteOf({ ...KEY, actorId: 'a' })).toBe('explicit_positive');
    const unasked = rows
      .filter(({ actorId }) => actorId)
      .map((row) => ({ ...row, query: undefined, requestId: undefined }));
    expect(await gate.importEvents(unasked)).toMatchObject({ deduped: unasked.length });
  });

  test('a copy is of one moment, and one that is cut short leaves no rows', async () => {
    const [source, store] = [await open(), newStore(engine)];
    await source.recordMany(times(1200, CLICK));
    const stop = ({ step }) => step === 'events' && JSON.parse('stop');
    await expect(source.copyTo(store.options, { onProgress: stop })).rejects.toThrow(/stop/);
    expect(await store.rowCounts()).toEqual(EMPTY);

    const writes = [];
    expect(
      await source.copyTo(store.options, { onProgress: () => writes.push(source.record(CLICK)) }),
    ).toMatchObject({ events: 1200 });
    await Promise.all(writes);
    expect(await (await store.open()).verify()).toMatchObject({ ok: true });
  });
});

test('close stops an import whose source is idle, and lets one that has its rows finish', async () => {
  const store = emptyStore();
  const gate = await store.open();
  const idle = new PassThrough({ objectMode: true });
  idle.write({ ...CLICK, targetId: 'idle' });
  const imports = Promise.allSettled(
    [idle, times(2500, CLICK)].map((rows) => gate.importEvents(rows)),
  );
  const outcome = await Promise.race([gate.close(), setTimeout(10_000, 'hung', { ref: false })]);
  idle.end();
  expect(outcome).toBeUndefined();
  expect(await imports).toMatchObject([{ reason: failure('CLOSED') }, { value: { read: 2500 } }]);
  expect(await store.rowCounts()).toMatchObject({ keys: 1, events: 2500 });
});

test('the id of an imported row never changes, or old files would import twice', async () => {
  const gate = await emptyStore().open();
  await gate.importEvents([{ ...CLICK, at: START }, CLICK]);
  expect((await exported(gate)).map(({ id }) => id)).toEqual([
    'import:m5d4ruo0:RNvT_iyi2TfzOF3q:1',
    'import:@vY0wof0ry7YbcifY:b2u2nlM8c-44sLqj:1',
  ]);
});

test('rows that format 1 imported, under another policy and with metadata, add nothing', async () => {
  const gate = await emptyStore().open();
  const at = Date.UTC(2016, 5, 8, 19, 10, 32);
  const file =
    'targetId,signal,user_id,clicked_at,metadata\n' +
    ['u1', 'u2']
      .map((user) => `lamp,implicit_positive,${user},2016-06-08T19:10:32Z,note\n`)
      .join('');
  const sourceId = () => hash('sha256', file);
  const row = { ...CLICK, profileId: 'p', targetId: 'lamp' };
  const stored = (id, more) =>
    [1, 2].map((number) => ({
      ...row,
      id: `${id}:${number}`,
      weight: 0.2,
      metadata: 'note',
      ...more,
    }));

  await gate.recordMany(stored('import:0:BCEU9RfdxsxsXrNT'));
  expect(await gate.importEvents([row, row], { sourceId })).toMatchObject({ deduped: 2 });
  const mapped = ['u1', 'u2'].map((actorId) => ({ ...row, at, actorId }));
  expect(await gate.importEvents(mapped, { sourceId })).toMatchObject({ deduped: 2 });
  await gate.recordMany(stored('import:ip79303k:XBe84ltLt2lvR8_-', { at }));
  expect(await gate.importEvents(mapped)).toMatchObject({ deduped: 2 });
  await gate.record({ ...CLICK, metadata: 1, id: 'import:0:V36aaIY94PeHMZX1:1' });
  expect(await gate.importEvents([{ ...CLICK, metadata: 1 }])).toMatchObject({ deduped: 1 });
  expect(await gate.importEvents([row], { sourceId: () => 'another' })).toMatchObject({
    folded: 1,
  });
});

describe('importing', () => {
  const open = () => emptyStore().open();

  test('rows without a time are known by their own source, however many they are', async () => {
    const gate = await open();
    const [a, b] = ['a', 'b'].map((name) => ({
      id: () => name,
      placeOf: (line) => `${name}:${line}`,
    }));
    const from = (source, count, more) => times(count, { ...CLICK, source, ...more });
    await gate.importEvents([...from(a, 600), CLICK]);
    expect(
      await gate.importEvents([...from(b, 2), ...from(a, 600, { actorId: 'x' }), CLICK]),
    ).toMatchObject({
      clamped: 2,
      deduped: 601,
    });

    const onInvalid = jest.fn();
    const rows = [
      { ...CLICK, source: a, id: 'e' },
      { ...CLICK, source: b, id: 'e', actorId: 'x' },
    ];
    await expect(gate.importEvents(rows, { onInvalid })).rejects.toThrow(
      /1 of 2 rows is invalid.\n {2}b:2: id "e" .* on a:1\./,
    );
    expect(onInvalid.mock.calls).toMatchObject([[{ line: 2, source: b }]]);
  });

  test('a logged row of an actor matches one row, with that actor or without', async () => {
    const gate = await open();
    const by = (...actorIds) => actorIds.map((actorId) => ({ ...CLICK, at: START, actorId }));
    await gate.importEvents(by('a'));
    expect(await gate.importEvents(by(undefined, 'a'))).toMatchObject({ folded: 1, deduped: 1 });
    expect(await gate.importEvents(by(undefined, undefined, undefined))).toMatchObject({
      folded: 1,
      deduped: 2,
    });
  });

  test("two scorer runs' grades of one serve are two rows", async () => {
    const gate = await open();
    for (const scorerRunId of ['first', 'second']) {
      const row = { ...CLICK, at: START, claim: { ...claim, scorerRunId } };
      expect(await gate.importEvents([row])).toMatchObject({ folded: 1 });
    }
  });

  test('equal rows are told apart among any number of others of the same time', async () => {
    const gate = await emptyStore().open();
    const rows = times(2400, (index) => ({ ...CLICK, targetId: `t${index % 1200}`, at: START }));
    const later = times(1200, (index) => ({ ...CLICK, at: START + 1 + index }));
    expect(await gate.importEvents([...rows, ...later])).toMatchObject({
      folded: 2415,
      deduped: 0,
    });
  });

  test.each([0, 35, 36 ** 5, 36 ** 7 + 1, START])(
    'an id begins with its time, %d',
    async (atMs) => {
      const gate = await emptyStore().open();
      await gate.importEvents([{ ...CLICK, at: new Date(atMs) }]);
      expect((await exported(gate))[0].id.split(':')[1]).toBe(atMs.toString(36));
    },
  );

  test('two sources with one id go on counting their equal rows, and so does a rerun', async () => {
    const gate = await open();
    const from = (name) => ({ ...CLICK, source: { id: () => name, placeOf: String } });
    expect(await gate.importEvents(['a', 'b', 'a'].map(from))).toMatchObject({ folded: 3 });
    const grown = [...['b', 'b', 'b'].map(from), { ...CLICK, at: START }];
    expect(await gate.importEvents(grown)).toMatchObject({ deduped: 1, folded: 3 });
  });

  test('a logged row that its own actor has matched is not matched again', async () => {
    const gate = await open();
    const by = (actorId, at = START) => ({ ...CLICK, at, actorId });
    await gate.importEvents([by('a'), by('b', START - 1)]);
    expect(await gate.importEvents([by('a'), by(undefined), by('c', START - 1)])).toMatchObject({
      deduped: 1,
      folded: 2,
    });
  });

  test('a forced zero with no time that format 1 imported adds nothing', async () => {
    const gate = await open();
    const content = [
      null,
      'default',
      'bot',
      'doc',
      CLICK.signal,
      'forcedZero',
      0.1,
      null,
      null,
      null,
    ];
    const digest = hash('sha256', `file${JSON.stringify(content)}`, 'base64url').slice(0, 16);
    const row = { ...CLICK, mode: 'forcedZero' };
    await gate.importEvents([{ ...row, id: `import:0:${digest}:1` }]);
    expect(await gate.importEvents([row], { sourceId: () => 'file' })).toMatchObject({
      deduped: 1,
    });
  });

  test('rows with a time play no part in what the others are known by', async () => {
    const gate = await open();
    await gate.importEvents([CLICK]);
    expect(
      await gate.importEvents([CLICK, { ...CLICK, targetId: 'new', at: START }]),
    ).toMatchObject({ deduped: 1, folded: 1 });
  });

  test('a weight above the cap is an invalid row', async () => {
    await expect((await open()).importEvents([CLICK, { ...CLICK, weight: 2 }])).rejects.toThrow(
      /line 2: weight is 2, above the cap/,
    );
  });

  test('large rows are checked and written 16 MiB at a time', async () => {
    const [onBatch, onProgress] = [jest.fn(), jest.fn()];
    const gate = await emptyStore().open({ observer: { onBatch } });
    await gate.importEvents(times(300, { ...CLICK, metadata: 'x'.repeat(65_534) }), { onProgress });
    expect(onProgress).toHaveBeenCalledWith({ step: 'checking', done: 256 });
    expect(onBatch.mock.calls.map(([{ events }]) => events)).toEqual([255, 45]);
  });
});

test("with an actor for every row, an import does not take another rater's rows for its own", async () => {
  const gate = await emptyStore().open();
  const rows = [{ ...KEY, signal: 'correction', at: START }];
  await gate.importEvents(rows);
  expect(await gate.importEvents(rows, { actorId: 'second' })).toMatchObject({ folded: 1 });
  expect(await gate.importEvents(rows, { actorId: 'second' })).toMatchObject({ deduped: 1 });
});
