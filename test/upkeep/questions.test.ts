import { emptyStore } from '../support/empty-stores';
import { CLICK, collect, DAY, ENGINES, KEY, near, START, times } from '../support/stores';

const namespace = 'default';

describe.each(ENGINES)("an operator's questions on %s", (engine) => {
  async function experiment(open = (store) => store.open()) {
    const gate = await open(emptyStore(engine));
    const serve = (requestId, more) =>
      gate.serve({ requestId, profileId: 'bot', targetIds: ['doc', 'b'], variant: 'new', ...more });
    await serve('first', { actorId: 'a', query: 'how', metadata: { answer: 'so' } });
    await gate.used({ requestId: 'first', targetIds: ['doc', 'b'] });
    await gate.vote({ requestId: 'first', signal: 'explicit_positive' });
    await gate.vote({ requestId: 'first', signal: 'correction', actorId: 'c', metadata: 'No.' });
    await serve('second', { at: START - DAY });
    await gate.used({ requestId: 'second', targetIds: ['b'], scorerRunId: 'run' });
    await serve('unused');
    for (const signal of ['explicit_negative', 'retraction'])
      await gate.vote({ requestId: 'unused', signal });
    await serve('held out', { variant: 'control', profileId: 'other' });
    await serve('plain', { variant: undefined });
    await serve('first', { namespace: 'tenant' });
    await gate.vote({ namespace: 'tenant', requestId: 'first', signal: 'explicit_negative' });
    return gate;
  }
  const rowsOf = ({ variants }) =>
    variants.map(({ variant, requests, used, firstUsed, votes }) => [
      ...[variant, requests, used.count, firstUsed.count, votes.up, votes.down],
    ]);

  test.each([
    ['its own connection', undefined],
    ["a host's", (store) => store.open({ database: { kysely: store.host(), engine } })],
  ])('report counts each request and each voter once, on %s', async (_, open) => {
    const gate = await experiment(open);
    const report = await gate.report({ namespace });
    expect(rowsOf(report)).toEqual([
      [null, 1, 0, 0, 0, 0],
      ['control', 1, 0, 0, 0, 0],
      ['new', 3, 2, 1, 1, 1],
    ]);
    expect(report.variants[0]).toMatchObject({ used: { low: 0 }, votes: { share: null, high: 1 } });
    expect(report.variants[2].votes).toMatchObject({ share: 0.5, low: expect.closeTo(0.0945, 4) });
    expect(report.variants[2].used).toMatchObject({
      ...near({ share: 2 / 3 }),
      low: expect.closeTo(0.2077, 4),
      high: expect.closeTo(0.9385, 4),
    });
    expect(rowsOf(await gate.report({ profileId: 'other' }))).toEqual([['control', 1, 0, 0, 0, 0]]);
    expect(rowsOf(await gate.report({ until: START }))).toEqual([['new', 1, 1, 0, 0, 0]]);
    expect(rowsOf(await gate.report({ since: START })).at(-1)).toEqual(['new', 2, 1, 1, 1, 1]);
    expect(rowsOf(await gate.report({ namespace: 'tenant' }))).toEqual([['new', 1, 0, 0, 0, 1]]);
  });

  test('report adds up all pages, and names the ten most clamped actors', async () => {
    const gate = await emptyStore(engine).open();
    const flood = (count, actorId, more) =>
      times(count, { ...CLICK, actorId, targetId: actorId, ...more });
    await gate.recordMany([
      ...times(12, (index) => flood(4 + index, `a${index}`)).flat(),
      ...flood(5000, 'bot'),
      ...flood(99, 'elsewhere', { namespace: 'tenant' }),
      ...times(99, CLICK),
    ]);
    await Promise.all(times(4200, () => gate.serve({ profileId: 'bot', targetIds: ['doc'] })));
    expect(await gate.report({ namespace, profileId: 'bot' })).toMatchObject({
      variants: [{ requests: 4200 }],
      clampedActors: [
        { actorId: 'bot', clamped: 4997 },
        ...times(9, (index) => ({ actorId: `a${11 - index}`, clamped: 12 - index })),
      ],
    });
    expect((await gate.report({ until: START })).clampedActors).toEqual([]);
    expect(await collect(gate.exportRequests({ namespace }))).toHaveLength(4200);
  });

  test('each long job names the steps of its progress', async () => {
    const gate = await experiment();
    await gate.applyFoldGate({ ...KEY, claim: { scorerRunId: 'run', serveLedgerId: 'bare' } });
    const stepsOf = async (run) => {
      const steps = new Set();
      await run({ onProgress: ({ step }) => steps.add(step) });
      return [...steps].join(' ');
    };
    expect([
      await stepsOf((options) => gate.report(options)),
      await stepsOf((options) => collect(gate.exportRequests({ namespace }, options))),
      await stepsOf((options) => gate.erase({ namespace, actorId: 'a' }, options)),
      await stepsOf((options) => gate.erase({ namespace }, options)),
      await stepsOf((options) => gate.setPolicy({ actorShare: 1 }, options)),
    ]).toEqual([
      'holdout requests log',
      'requests',
      'serves log queries',
      'keys serves claims log',
      '',
    ]);
    const empty = await emptyStore(engine).open();
    expect(await stepsOf((options) => empty.report(options))).toBe('');
    expect(await stepsOf((options) => empty.verify(options))).toBe('');
  });

  test("erasing an actor takes their query off others' votes, and off nothing else", async () => {
    const gate = await experiment();
    await gate.record({ ...KEY, signal: 'correction', query: 'other' });
    const queries = async () =>
      (await collect(gate.exportEvents({ namespace, ...KEY }, { signal: 'correction' }))).map(
        ({ query }) => query,
      );
    await gate.erase({ namespace, actorId: 'a' }, { dryRun: true });
    expect(await queries()).toEqual(['how', 'other']);
    await gate.erase({ namespace, actorId: 'a' });
    expect(await queries()).toEqual([undefined, 'other']);
  });

  test('erasing a target leaves its graded and its ungraded requests as they were', async () => {
    const gate = await experiment();
    const waiting = async () => (await gate.ungradedRequests()).map(({ requestId }) => requestId);
    const before = await waiting();
    await gate.erase({ namespace, targetId: 'b' });
    expect([await waiting(), (await gate.verify()).problems]).toEqual([before, []]);
  });

  test('the exports of an actor hold all that they wrote', async () => {
    const gate = await experiment();
    const [request, ...others] = await collect(gate.exportRequests({ namespace, actorId: 'a' }));
    expect(others).toEqual([]);
    expect(request).toEqual({
      ...{ namespace, requestId: 'first', profileId: 'bot', actorId: 'a', at: START },
      ...{ query: 'how', metadata: { answer: 'so' }, variant: 'new', consumerKind: null },
      targetIds: ['doc', 'b'],
      serves: ['doc', 'b'].map((targetId, index) => ({
        ...{ serveLedgerId: expect.any(String), targetId, position: index + 1 },
        ...{ profileId: 'bot', grade: null, click: 'used' },
      })),
    });
    const events = await collect(gate.exportEvents({ namespace, actorId: 'a' }));
    expect(events).toMatchObject(times(4, { query: 'how', requestId: 'first' }));
    expect(await gate.erase({ namespace, actorId: 'a' })).toMatchObject({ events: 4, serves: 2 });
  });

  test('exports can be narrowed by signal and time', async () => {
    const gate = await experiment();
    const events = (options) => collect(gate.exportEvents({ namespace, ...KEY }, options));
    expect(await events({ signal: 'correction', since: new Date(START) })).toMatchObject([
      { metadata: 'No.', query: 'how' },
    ]);
    expect(await events({ signal: ['correction', 'retraction'] })).toHaveLength(2);
    expect(await events({ until: START })).toMatchObject([{ requestId: 'second' }]);
    expect(await collect(gate.exportRequests({ namespace }, { until: START }))).toMatchObject([
      { serves: [{ grade: 'ignored' }, { grade: 'used' }] },
    ]);
  });

  test('stats counts one namespace, and top lists the worst first', async () => {
    const gate = await experiment();
    const counts = { keys: 2, events: 2, serves: 2, ungraded: 2, claims: 0 };
    expect(await gate.stats({ namespace: 'tenant' })).toMatchObject(counts);
    expect(await gate.stats()).toMatchObject({ keys: 4, serves: 12, claims: 2 });
    await gate.record({ ...CLICK, targetId: 'good' });
    const worst = await gate.top({ profileId: 'bot', order: 'worst', limit: 2 });
    expect(worst).toMatchObject([
      {
        targetId: 'doc',
        votes: { explicit_positive: 1, correction: 1 },
        implicit: { positive: 0.1 },
      },
      { targetId: 'b' },
    ]);
  });
});
