import { emptyStore } from '../support/empty-stores';
import { CLICK, DAY, ENGINES, KEY, kindsOf, newStore, START, times } from '../support/stores';

const HOUR = DAY / 24;
const IGNORE = { ...KEY, signal: 'implicit_negative' };
const reasonsOf = (outcomes) =>
  kindsOf(outcomes.map(({ kind, reason }) => ({ kind: reason ?? kind })));
const people = (count, event, name = 'person') =>
  times(count, (index) => ({ ...event, actorId: `${name}${index}` }));

describe.each(ENGINES)('fair admission on %s', (engine) => {
  async function open(options) {
    const store = options?.policy ? newStore(engine) : emptyStore(engine);
    const gate = await store.open(options);
    const mean = async (targetId = 'doc') => (await gate.posterior({ ...KEY, targetId })).mean;
    /** Each day's events arrive at its end, in the order given, dated by their hour. */
    const daily = async (days, eventsOfDay) => {
      for (let day = 0; day < days; day++) {
        const startMs = store.clock.now();
        store.clock.advance(DAY);
        await gate.recordMany(
          eventsOfDay(day).map(([hour, event]) => ({ ...event, at: startMs + hour * HOUR })),
        );
      }
    };
    return { store, gate, mean, daily };
  }
  const spread = (count, event) =>
    times(count, (index) => [
      (24 * (index + 0.5)) / count,
      typeof event === 'function' ? event(index) : event,
    ]);
  const byHour = (events) => events.sort((a, b) => a[0] - b[0]);

  test('a passage that is always ignored scores low, whether it is graded at once or nightly', async () => {
    const { mean, daily } = await open();
    const day = (targetId) => [
      ...spread(5, { ...CLICK, targetId }),
      ...spread(100, { ...IGNORE, targetId }),
    ];
    await daily(30, () => [...byHour(day('at once')), ...day('nightly')]);
    const [atOnce, nightly] = [await mean('at once'), await mean('nightly')];
    expect(Math.max(atOnce, nightly)).toBeLessThan(0.36);
    expect(Math.abs(atOnce - nightly)).toBeLessThan(0.05);
  });

  test('a bot that comes first holds only its share, and one viewer ranks below twelve', async () => {
    const { gate, mean } = await open();
    expect(reasonsOf(await gate.recordMany(times(15, { ...CLICK, actorId: 'bot' })))).toEqual({
      folded: 3,
      actorShare: 12,
    });
    expect(reasonsOf(await gate.recordMany(people(500, IGNORE)))).toEqual({ folded: 12, cap: 488 });
    expect(await mean()).toBeLessThan(0.42);
    expect(await gate.explain(KEY, { limit: 1 })).toMatchObject({
      counts: { clamped: 500 },
      clampedBy: { cap: 488, actorShare: 12, sideShare: 0 },
      events: [{ kind: 'clamped', reason: 'cap' }],
    });

    await gate.recordMany([
      ...times(15, { ...CLICK, targetId: 'one', actorId: 'a' }),
      ...people(12, { ...CLICK, targetId: 'many' }),
    ]);
    expect(await mean('many')).toBeGreaterThan(await mean('one'));
  });

  test("people outweigh one actor's negative every minute", async () => {
    const { mean, daily } = await open();
    await daily(31, (day) =>
      byHour([
        ...spread(1440, { ...IGNORE, actorId: 'bot' }),
        ...spread(50, (index) => ({ ...CLICK, actorId: `p${day}-${index}` })),
      ]),
    );
    expect(await mean()).toBeGreaterThan(0.57);
  });

  test('equal sides score about even, though one always comes an hour earlier', async () => {
    const { mean, daily } = await open();
    await daily(90, () => [
      [9, IGNORE],
      [10, CLICK],
    ]);
    await daily(30, () =>
      [2, 10, 18].flatMap((hour) => [
        [hour, { ...IGNORE, targetId: 'busier' }],
        [hour + 1, { ...CLICK, targetId: 'busier' }],
      ]),
    );
    for (const targetId of ['doc', 'busier'])
      expect(Math.abs((await mean(targetId)) - 0.5)).toBeLessThan(0.06);
  });

  test("one day's flood does not set the sides' shares", async () => {
    const { mean, daily } = await open();
    await daily(37, (day) => (day === 30 ? spread(5000, CLICK) : spread(20, IGNORE)));
    expect(await mean()).toBeLessThan(0.36);
  });

  test('an actor who knocks on a full key gains no room for their side', async () => {
    const { store, gate } = await open();
    const bot = { ...CLICK, actorId: 'bot' };
    await gate.recordMany([bot, bot, ...people(13, IGNORE)]);
    expect(reasonsOf(await gate.recordMany(times(1000, bot)))).toEqual({ cap: 1000 });
    store.clock.advance(DAY);
    expect(await gate.record(IGNORE)).toMatchObject({ kind: 'folded' });
  });

  test('a heavy event fits a share by itself, and actorShare 1 turns the share off', async () => {
    const heavy = { ...CLICK, actorId: 'a', weight: 1 };
    expect(
      reasonsOf(await (await open()).gate.recordMany([heavy, { ...heavy, weight: 0.1 }])),
    ).toEqual({ folded: 1, actorShare: 1 });
    const { gate } = await open({ policy: { actorShare: 1 } });
    expect(reasonsOf(await gate.recordMany(times(16, { ...CLICK, actorId: 'a' })))).toEqual({
      folded: 15,
      cap: 1,
    });
  });

  /** A key with room under the cap, all of which is kept for the negative side. */
  async function reserved() {
    const world = await open();
    await world.gate.recordMany([
      ...people(10, { ...CLICK, at: START - 9 * DAY }, 'fan'),
      ...people(100, { ...IGNORE, at: START - 9 * DAY }),
    ]);
    await world.gate.recordMany(times(3, { ...IGNORE, weight: 1.5 }));
    return world;
  }

  test("only the cap stops the design's own gate", async () => {
    const { gate } = await reserved();
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'clamped', reason: 'sideShare' });
    expect(await gate.applyFoldGateAndAppendEvent(CLICK)).toMatchObject({ kind: 'folded' });
    expect(await gate.applyFoldGate(KEY)).toMatchObject({ kind: 'folded' });
    expect(await gate.applyFoldGate({ ...KEY, weight: 1 })).toMatchObject({ reason: 'cap' });
  });

  test('nextFoldAt is the first moment at which a click folds', async () => {
    const { store, gate } = await reserved();
    const { nextFoldAt, nextNegativeFoldAt } = await gate.explain(KEY);
    expect(nextNegativeFoldAt).toBe(START);
    const twin = emptyStore(engine);
    await gate.copyTo(twin.options);
    store.clock.set(nextFoldAt - 1);
    twin.clock.set(nextFoldAt);
    expect(await gate.record(CLICK)).toMatchObject({ reason: 'sideShare' });
    expect(await (await twin.open()).record(CLICK)).toMatchObject({ kind: 'folded' });
  });

  test('the shares survive prune, rebuild and the erasure of others', async () => {
    const { store, gate } = await reserved();
    await gate.recordMany(times(3, { ...IGNORE, actorId: 'holder' }));
    await gate.erase({ namespace: 'default', actorId: 'person50' });
    await gate.prune({ before: START - DAY });
    await store.query('update foldgate_keys set upvotes = 1');
    expect(await gate.rebuild()).toMatchObject({ repaired: 1 });
    expect(reasonsOf(await gate.recordMany([CLICK, { ...IGNORE, actorId: 'holder' }]))).toEqual({
      sideShare: 1,
      actorShare: 1,
    });
  });

  test('an erased actor holds no share, and keeps no room for their side', async () => {
    const { gate } = await open();
    await gate.recordMany([CLICK, ...times(50, { ...IGNORE, actorId: 'bot' })]);
    await gate.erase({ namespace: 'default', actorId: 'bot' });
    expect(
      reasonsOf(
        await gate.recordMany([...times(3, { ...CLICK, actorId: 'bot' }), ...times(11, CLICK)]),
      ),
    ).toEqual({ folded: 14 });
  });
});
