import { emptyStore } from '../support/empty-stores';
import { cliJson, runNode } from '../support/processes';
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
  seeded,
  START,
  times,
  WEEK,
} from '../support/stores';

const claim = (serveLedgerId) => ({ scorerRunId: 'run', serveLedgerId });
const namespace = 'default';

async function serveAndGrade(gate, serve) {
  const [{ serveLedgerId }] = await gate.serve({
    profileId: 'bot',
    targetIds: ['doc', 'other'],
    ...serve,
  });
  await gate.grade({ scorerRunId: 'run', grades: [{ serveLedgerId, grade: 'used' }] });
}

describe.each(ENGINES)('on %s', (engine) => {
  test('prune removes old implicit rows, and changes no posterior', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    const [old, cut] = [START - WEEK, START - DAY];
    const resent = { ...CLICK, id: 'e1', at: old };
    await gate.recordMany([
      resent,
      { ...KEY, signal: 'correction', id: 'e2', at: old },
      { ...CLICK, id: 'e3', at: cut },
    ]);
    await gate.applyFoldGate({ ...KEY, at: old, claim: claim('old') });
    await gate.applyFoldGate({ ...KEY, claim: claim('new') });
    for (const at of [old, START]) await serveAndGrade(gate, { at, query: 'q' });
    const [posterior, rows] = [await gate.posterior(KEY), await store.dump()];

    const counts = { events: 2, serves: 2, claims: 2 };
    expect(await gate.prune({ before: cut, dryRun: true })).toEqual(counts);
    expect([await store.dump(), (await gate.stats()).retainedFrom]).toEqual([rows, null]);
    expect(await gate.prune({ before: new Date(cut) })).toEqual(counts);
    expect(await gate.prune({ before: old })).toEqual({ events: 0, serves: 0, claims: 0 });

    expect(await gate.stats()).toEqual({
      ...{
        keys: 1,
        events: 3,
        serves: 2,
        ungraded: 1,
        claims: 2,
        retainedFrom: cut,
        policy: gate.policy,
      },
      counts: { folded: 3, clamped: 0, forcedZero: 0, superseded: 0 },
    });
    expect(await store.rowCounts()).toMatchObject({ queries: 1, remainders: 1 });
    expect(await gate.rebuild()).toMatchObject({ repaired: 0 });
    await expect(gate.record(resent)).rejects.toMatchObject(failure('BEFORE_RETENTION'));
    await expect(gate.serve({ targetIds: ['doc'], at: old })).rejects.toMatchObject(
      failure('BEFORE_RETENTION'),
    );
    expect(await gate.record({ ...KEY, signal: 'correction', id: 'e2', at: old })).toEqual({
      kind: 'deduped',
    });
    expect(await gate.posterior(KEY)).toEqual(posterior);
  });

  test("a prune from a fast clock refuses none of today's events, and the next undoes it", async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    const fast = await store.open({ clock: { now: () => START + 365 * DAY } });
    const old = { ...CLICK, id: 'old', at: START - WEEK };
    await gate.record(old);
    await fast.prune({ before: START + 275 * DAY });

    const recent = { ...CLICK, at: START - DAY };
    expect(await gate.recordMany([CLICK, recent])).toMatchObject(times(2, { kind: 'folded' }));
    expect(await gate.importEvents([recent, old])).toMatchObject({ folded: 1, skipped: 1 });
    await gate.serve({ requestId: 'r', profileId: 'bot', targetIds: ['doc'] });
    store.clock.advance(DAY / 2);
    expect(await gate.used({ requestId: 'r', targetIds: ['doc'] })).toMatchObject([
      { kind: 'folded' },
    ]);
    await expect(gate.record(old)).rejects.toMatchObject(failure('BEFORE_RETENTION'));

    await gate.prune({ before: START - 3 * DAY });
    expect((await gate.stats()).retainedFrom).toBe(START - 3 * DAY);
    expect(await gate.record({ ...CLICK, at: START - 2 * DAY })).toMatchObject({ kind: 'folded' });
  });

  test.each(['id', 'eventId'])(
    'erasing one vote by %s lets the one before it stand',
    async (by) => {
      const store = emptyStore(engine);
      const gate = await store.open();
      const votes = ['explicit_positive', 'retraction', 'correction'].map((signal) => ({
        ...KEY,
        signal,
        id: signal,
        actorId: 'a',
      }));
      const outcomes = await gate.recordMany([
        ...votes,
        CLICK,
        { ...votes[0], namespace: 'other' },
      ]);
      await serveAndGrade(gate, {});
      await gate.applyFoldGate({ ...KEY, claim: claim('bare') });

      for (const [index, left] of [
        [2, null],
        [1, 'explicit_positive'],
        [0, null],
      ]) {
        const selector = { namespace, [by]: { ...votes[index], ...outcomes[index] }[by] };
        expect(await collect(gate.exportEvents(selector))).toMatchObject([votes[index]]);
        expect(await collect(gate.exportRequests(selector))).toEqual([]);
        expect(await gate.erase(selector)).toEqual({ events: 1, serves: 0, claims: 0, keys: 0 });
        expect(await gate.voteOf({ ...KEY, actorId: 'a' })).toBe(left);
        expect(await gate.verify()).toMatchObject({ ok: true });
      }
      expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1.2, implicitMass: 0.3 }));
    },
  );

  test("erasing an actor leaves their id in no table, and only the other's folded weight", async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    for (const [actorId, signal] of [
      ['erased-person', 'correction'],
      ['kept-person', 'explicit_positive'],
    ]) {
      await serveAndGrade(gate, { actorId, query: `asked by ${actorId}` });
      await gate.recordMany([{ ...KEY, actorId, signal }, ...times(9, { ...CLICK, actorId })]);
    }
    await gate.record({ ...CLICK, namespace: 'other', actorId: 'erased-person' });

    expect(await gate.erase({ allNamespaces: true, actorId: 'erased-person' })).toEqual({
      events: 12,
      serves: 2,
      claims: 1,
      keys: 0,
    });
    expect(JSON.stringify(await store.dump())).not.toContain('erased-person');
    expect(await store.rowCounts()).toEqual({
      ...EMPTY,
      keys: 1,
      events: 11,
      votes: 1,
      question_votes: 1,
      requests: 1,
      serves: 2,
      claims: 1,
      queries: 1,
    });
    expect(await gate.posterior(KEY)).toMatchObject(
      near({ alpha: 2.8, beta: 1, implicitMass: 0.3 }),
    );
    expect(await gate.verify()).toMatchObject({ ok: true });
  });

  test('erasing a target takes its pruned and bare mass too, and nothing else', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.recordMany([
      { ...CLICK, at: START - WEEK },
      { ...KEY, signal: 'correction' },
      { ...CLICK, namespace: 'other' },
    ]);
    await gate.applyFoldGate({ ...KEY, claim: claim('bare') });
    await serveAndGrade(gate, { query: 'q' });
    await gate.prune({ before: START - DAY });

    const counts = { events: 2, serves: 1, claims: 2, keys: 1 };
    const rows = await store.dump();
    expect(await gate.erase({ namespace, targetId: 'doc' }, { dryRun: true })).toEqual(counts);
    expect(await store.dump()).toEqual(rows);
    expect(await gate.erase({ namespace, ...KEY })).toEqual(counts);
    expect(await store.rowCounts()).toEqual({
      ...EMPTY,
      keys: 1,
      events: 1,
      requests: 1,
      serves: 1,
      queries: 1,
    });
    expect(await gate.ungraded()).toMatchObject([{ targetId: 'other', query: 'q' }]);
  });

  test('a query goes with the last request or event that has it', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    const isStored = async (text) => JSON.stringify(await store.dump()).includes(text);
    const old = { profileId: 'bot', at: START - WEEK, targetIds: ['doc', 'other'] };
    for (const requestId of ['clicked', 'voted']) {
      await gate.serve({
        ...old,
        requestId,
        query: `${requestId} query`,
        metadata: `${requestId} answer`,
      });
      await gate.used({ requestId, targetIds: ['other'] });
    }
    await gate.vote({ requestId: 'voted', signal: 'correction' });
    await gate.record({ ...CLICK, at: old.at, query: 'recorded query' });
    await gate.serve({ ...old, requestId: 'empty', targetIds: [], query: 'empty query' });

    await gate.prune({ before: START - DAY });
    for (const text of ['clicked', 'recorded query', 'voted answer', 'empty'])
      expect(await isStored(text)).toBe(false);
    await gate.erase({ namespace, targetId: 'doc' });
    expect(await isStored('voted query')).toBe(true);
    await gate.erase({ namespace, targetId: 'other' });
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test("erasing an asker takes their words off other people's votes, which then count for no question", async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    const query = 'my secret illness';
    await gate.serve({
      requestId: 'r',
      profileId: 'bot',
      actorId: 'asker',
      query,
      targetIds: ['doc'],
    });
    await gate.vote({ requestId: 'r', signal: 'explicit_negative', actorId: 'reviewer' });
    const { fingerprint } = (await store.dump()).question_votes[0];
    await gate.erase({ namespace, actorId: 'asker' });

    const rows = JSON.stringify(await store.dump());
    expect(rows).not.toMatch(/secret|"asker"/);
    expect(rows).not.toContain(JSON.stringify(fingerprint).slice(1, -1));
    const imported = await emptyStore().open();
    await imported.importEvents(gate.exportEvents({ namespace }));
    for (const each of [gate, imported]) {
      for (const asked of [query, 'my secret', undefined]) {
        const [ranked] = await each.rank(['doc'], { profileId: 'bot', id: String, query: asked });
        expect(ranked).toMatchObject({ score: 1, posterior: { beta: 2.5 } });
      }
      expect(await each.verify()).toMatchObject({ ok: true });
    }
  });

  test.each(['as stored', 'exported and imported', 'through CSV'])(
    "erasing an asker leaves nothing of their requests on a reviewer's votes, %s",
    async (way) => {
      const [first, second] = [emptyStore(engine), emptyStore(engine)];
      const gate = await first.open();
      const asked = { profileId: 'bot', actorId: 'secret-person', targetIds: ['doc'] };
      await gate.serve({ ...asked, requestId: 'secret-1', query: 'my secret illness' });
      await gate.serve({ ...asked, requestId: 'secret-2' });
      for (const [requestId, signal] of [
        ['secret-1', 'correction'],
        ['secret-2', 'explicit_positive'],
        ['secret-2', 'retraction'],
      ])
        await gate.vote({ requestId, signal, actorId: 'reviewer' });

      const store = way === 'as stored' ? first : second;
      const kept = await store.open();
      if (way === 'exported and imported')
        await kept.importEvents(gate.exportEvents({ namespace }));
      if (way === 'through CSV') {
        const events = await collect(gate.exportEvents({ namespace }));
        const names = [...new Set(events.flatMap(Object.keys))];
        const input = [names, ...events.map((each) => names.map((name) => each[name]))].join('\n');
        await cliJson(['import', '-', ...second.cliFlags], { input });
      }
      await kept.erase({ namespace, actorId: 'secret-person' });

      expect(JSON.stringify(await store.dump())).not.toContain('secret');
      expect(await kept.voteOf({ ...KEY, actorId: 'reviewer' })).toBe('correction');
      expect(await kept.verify()).toEqual({ ok: true, problems: [] });
    },
  );

  test('two erasures at once leave neither the request nor its query', async () => {
    const store = emptyStore(engine);
    const gates = [await store.open(), await store.open()];
    for (let round = 0; round < 5; round++) {
      await gates[0].serve({
        requestId: 'r',
        profileId: 'bot',
        query: 'q',
        targetIds: ['t0', 't1'],
      });
      await gates[0].used({ requestId: 'r', targetIds: ['t1'] });
      await Promise.all(
        gates.map((gate, index) => gate.erase({ namespace, targetId: `t${index}` })),
      );
      expect(await store.rowCounts()).toEqual(EMPTY);
    }
  });

  test('an event that arrives while its key is erased keeps only its own weight', async () => {
    const gate = await emptyStore(engine).open();
    await gate.recordMany([
      { ...CLICK, at: START - WEEK },
      { ...KEY, signal: 'implicit_negative', at: START - WEEK },
      { ...KEY, signal: 'correction' },
      ...times(20, CLICK),
    ]);
    await gate.prune({ before: START - DAY });
    expect(await gate.stats()).toMatchObject({ events: 21 });

    let arrival;
    await gate.erase(
      { namespace, ...KEY },
      { onProgress: ({ step }) => step === 'log' && (arrival ??= gate.record(CLICK)) },
    );
    await arrival;
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1.1, beta: 1 }));
    expect(await gate.verify()).toMatchObject({ ok: true });
  });

  test('a key goes when a prune takes the last row that an erase had left', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.applyFoldGateAndAppendEvent({ ...CLICK, mode: 'forcedZero', at: START - WEEK });
    await gate.record({ ...CLICK, actorId: 'a' });
    await gate.erase({ namespace, actorId: 'a' });
    await gate.prune({ before: START - DAY });
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test('the number of an erased event is not given out again', async () => {
    const gate = await emptyStore(engine).open();
    const erased = await gate.record({ ...CLICK, actorId: 'a' });
    await gate.erase({ namespace, actorId: 'a' });
    expect(Number((await gate.record(CLICK)).eventId)).toBeGreaterThan(Number(erased.eventId));
  });

  test('two erasures at once take each row out once', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.recordMany(
      ['a', 'a', 'b'].flatMap((actorId) => [
        { ...CLICK, actorId },
        { ...KEY, actorId, signal: 'correction' },
      ]),
    );
    await gate.record({ ...KEY, targetId: 'only', actorId: 'a', signal: 'correction' });
    const counts = await Promise.all(times(2, () => gate.erase({ namespace, actorId: 'a' })));
    expect(counts[0].events + counts[1].events).toBe(5);
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1.1, beta: 3 }));
    expect(await store.rowCounts()).toMatchObject({ keys: 1 });
  });

  test('history, export and erase reach across segments', async () => {
    const gate = await emptyStore(engine).open();
    for (const page of [0, 1, 2]) {
      await gate.recordMany([
        { ...CLICK, actorId: 'a', metadata: page },
        ...times(9000, { ...CLICK, targetId: 'busy' }),
      ]);
    }
    const first = await gate.history(KEY, { limit: 2 });
    const rest = await gate.history(KEY, { before: first.next });
    expect([...first.events, ...rest.events].map(({ metadata }) => metadata)).toEqual([2, 1, 0]);
    expect(
      (await gate.history({ ...KEY, targetId: 'busy' }, { limit: 10_000 })).events,
    ).toHaveLength(10_000);

    const progress = [];
    expect(
      await collect(
        gate.exportEvents({ namespace }, { onProgress: (each) => progress.push(each) }),
      ),
    ).toHaveLength(27_003);
    expect(progress[0].done).toBeLessThan(10_000);
    expect(progress.at(-1)).toEqual({ step: 'log', done: 27_003, total: 27_003 });
    expect(await collect(gate.exportEvents({ namespace, ...KEY }))).toHaveLength(3);
    expect(await gate.erase({ namespace, actorId: 'a' })).toMatchObject({ events: 3 });
  });
});

test("erased people are in none of SQLite's files, while the gate is still open", async () => {
  const store = newStore();
  const gate = await store.open();
  const next = seeded(7);
  const nameOf = (number) => `person-${number}-id`;
  const event = () => {
    const actorId = nameOf(next(100));
    const signal = next(5) ? 'implicit_positive' : 'correction';
    const metadata = `${actorId} ${'x'.repeat(next(60))}`;
    return { ...KEY, targetId: `t${next(97)}`, actorId, signal, metadata, query: `by ${actorId}` };
  };
  for (let call = 0; call < 100; call++) await gate.recordMany(times(100, event));
  for (let number = 0; number < 50; number++)
    await gate.erase({ namespace, actorId: nameOf(number) });

  // Another process reads the files, since closing them here would drop SQLite's locks.
  const files = [store.options.database, `${store.options.database}-wal`];
  const script =
    'for (const file of process.argv.slice(1)) console.log(fs.readFileSync(file, "latin1"))';
  const { stdout } = await runNode(['-e', script, ...files]);
  expect(times(51, nameOf).filter((name) => stdout.includes(name))).toEqual([nameOf(50)]);
});

test('erase says so when a long read keeps it from emptying the write-ahead log', async () => {
  const store = newStore();
  const gate = await store.open({ lockTimeoutMs: 50 });
  await gate.record({ ...CLICK, actorId: 'a' });
  await store
    .host()
    .transaction()
    .execute(async (reader) => {
      await gate.within(reader).posterior(KEY);
      await expect(gate.erase({ namespace, actorId: 'a' })).rejects.toMatchObject(
        failure('BUSY', /are erased, but/),
      );
    });
  expect(await gate.erase({ namespace, actorId: 'a' })).toMatchObject({ events: 0 });
});

test('a reaction to a request that a prune has yet to remove is refused', async () => {
  const store = newStore();
  const gate = await store.open();
  const [{ requestId, serveLedgerId }] = await gate.serve({
    profileId: 'bot',
    targetIds: ['doc'],
    at: START - DAY,
  });
  await store.query(`update foldgate_settings set retained_from_ms = ${START}`);
  for (const react of [
    () => gate.used({ requestId, targetIds: ['doc'] }),
    () => gate.grade({ scorerRunId: 'run', grades: [{ serveLedgerId, grade: 'used' }] }),
  ])
    await expect(react()).rejects.toMatchObject({ code: 'BEFORE_RETENTION' });
  expect(await gate.stats()).toMatchObject({ events: 0, ungraded: 1 });
});

describe.each(ENGINES)('what one person did, on %s', (engine) => {
  test.each([undefined, 'run'])(
    'an erased use by %p is in no report, request or trust',
    async (scorerRunId) => {
      const gate = await emptyStore(engine).open();
      const { requestId } = await gate.show(['a', 'b'], {
        profileId: 'bot',
        query: 'q',
        id: String,
      });
      const outcomes = await gate.used({ requestId, targetIds: ['b'], scorerRunId });
      await gate.erase({ namespace, eventId: outcomes[1].eventId });

      expect(await gate.report({ profileId: 'bot' })).toMatchObject({
        variants: [{ requests: 1, used: { count: 0 } }],
        trust: { requests: 0 },
      });
      const [{ serves }] = await collect(gate.exportRequests({ namespace }));
      expect(serves.map(({ click, grade }) => click ?? grade)).toEqual([
        scorerRunId ? 'ignored' : 'passedOver',
        null,
      ]);
      expect(await gate.verify()).toEqual({ ok: true, problems: [] });
    },
  );

  test.each(['asker', undefined])(
    "a reviewer's export has nothing of the request of %p",
    async (actorId) => {
      const store = emptyStore(engine);
      const gate = await store.open();
      const request = { profileId: 'bot', targetIds: ['doc'], embedding: [1, 2, 3] };
      await gate.serve({ ...request, requestId: 'of-asker', actorId, query: 'my secret' });
      await gate.serve({ ...request, requestId: 'own', actorId: 'reviewer', query: 'my own' });
      for (const requestId of ['of-asker', 'own'])
        await gate.vote({ requestId, signal: 'correction', actorId: 'reviewer' });
      await gate.move({ moves: [{ from: 'doc', to: ['new'] }] });

      const expectOnlyTheirOwn = async (from) => {
        const events = await collect(from.exportEvents({ namespace, actorId: 'reviewer' }));
        expect(JSON.stringify(events)).not.toMatch(/asker|secret/);
        expect(
          events.map(({ query, sketch, queryErased }) => [query, !!sketch, queryErased]),
        ).toEqual(
          times(2, [
            [undefined, false, true],
            ['my own', true, undefined],
          ]).flat(),
        );
      };
      await expectOnlyTheirOwn(gate);

      // The votes outlive their requests in these two ways.
      const imported = await newStore(engine).open();
      await imported.importEvents(await collect(gate.exportEvents({ namespace })));
      await expectOnlyTheirOwn(imported);
      store.clock.advance(DAY);
      expect(await gate.prune({ before: START + 1 })).toMatchObject({ serves: 2 });
      await expectOnlyTheirOwn(gate);
    },
  );
});
