import { MEMORY_SIZE } from '../../domain/memory/budget';
import { featuresIn } from '../../domain/ranking/stored-features';
import { emptyStore } from '../support/empty-stores';
import {
  crowd,
  DOWN,
  established,
  idsOf,
  inMemory,
  newProfile,
  on,
  populated,
  QUERY,
  rankingOn,
  SKIP,
  UP,
  USE,
} from '../support/ranking';
import {
  collect,
  DAY,
  ENGINES,
  IS_MUTATING,
  IS_SOAKING,
  kindsOf,
  START,
  times,
} from '../support/stores';

const namespace = 'default';
const use = (more) => on('t5', USE, { query: QUERY, ...more });

/** The uses and negatives that ranking counts for this very question, to the nearest whole one. */
async function countsOf({ entryOf }, targetId = 't5', query = QUERY) {
  const [{ uses, negatives }] = featuresIn((await entryOf(targetId, query)).features);
  return [Math.round(Math.expm1(uses)), Math.round(3 * Math.expm1(-negatives)) + 0];
}
const usesOf = async (...args) => (await countsOf(...args))[0];
/** Stored features are rounded, so a large count is known to a hundredth. */
const about = (count) => expect.closeTo(count, -Math.log10(count / 25));

describe.each(ENGINES)('on %s, ranking', (engine) => {
  const opened = async (options) => rankingOn(await emptyStore(engine).open(options));

  test('remembers what the gate clamps, in one call or in many', async () => {
    const world = await opened();
    const events = crowd(40, use());
    const outcomes = [...(await world.gate.recordMany(events.slice(0, 20)))];
    expect(await usesOf(world)).toBe(20);
    for (const event of events.slice(20)) outcomes.push(await world.gate.record(event));
    expect([kindsOf(outcomes), await usesOf(world)]).toEqual([{ folded: 15, clamped: 25 }, 40]);
    expect(await world.gate.posterior({ profileId: 'bot', targetId: 't5' })).toMatchObject({
      alpha: expect.closeTo(2.5),
    });
  });

  test.each([
    [1, 128],
    [5, 25],
    [64, 3],
  ])('gives one of %d actors room for %d uses', async (actors, most) => {
    const world = await opened();
    await world.gate.recordMany(crowd(actors - 1, on('elsewhere', USE, { query: 'other' })));
    await world.gate.recordMany(crowd(64, { ...use(), profileId: 'another' }));
    await world.gate.recordMany(times(200, use({ actorId: 'agent' })));
    expect(await usesOf(world)).toEqual(about(most));
    expect((await world.gate.report({ profileId: 'bot' })).trust.actors).toBe(actors);
  });

  test('counts a request once, however many runs grade it, also after an import', async () => {
    const world = await opened();
    const { requestId } = await world.show(QUERY);
    await world.gate.used({ requestId, targetIds: ['t5'] });
    for (const scorerRunId of ['a', 'b', 'c'])
      await world.gate.used({ requestId, targetIds: ['t3', 't5'], scorerRunId });
    const counts = (each) => Promise.all(['t1', 't3', 't5'].map((id) => countsOf(each, id)));
    expect(await counts(world)).toEqual([
      [0, 1],
      [1, 0],
      [1, 0],
    ]);

    const imported = await newProfile();
    await imported.gate.importEvents(await collect(world.gate.exportEvents({ namespace })));
    expect(await counts(imported)).toEqual(await counts(world));
  });

  test('keeps what it remembers through a move and an import, and no posterior gains by that', async () => {
    const world = await opened();
    await world.gate.recordMany(crowd(40, use({ targetId: 'old' })));
    const before = await world.gate.posterior({ profileId: 'bot', targetId: 'old' });
    const { requestId } = await world.show(QUERY, { actorId: 'a' });
    await world.gate.used({ requestId, targetIds: [], scorerRunId: 'run' });
    expect(await world.gate.move({ moves: [{ from: 'old', to: ['t5'] }] })).toMatchObject({
      events: 40,
    });

    const imported = await newProfile();
    await imported.gate.importEvents(await collect(world.gate.exportEvents({ namespace })));
    for (const each of [world, imported]) {
      expect([await countsOf(each), await countsOf(each, 't1')]).toEqual([
        [40, 0],
        [0, 1],
      ]);
      expect(await each.gate.posterior({ profileId: 'bot', targetId: 't5' })).toEqual(before);
      expect(await each.gate.verify()).toEqual({ ok: true, problems: [] });
    }
  });

  test('counts nothing of pruned events, with a query or without', async () => {
    const world = await opened();
    await established(world.gate);
    const at = START - DAY;
    await world.gate.recordMany([
      ...crowd(8, use({ at })),
      ...crowd(7, on('t5', USE, { at }), 'other'),
    ]);
    expect(await world.moveOf('t5', 'late parcel')).toBeGreaterThan(0);
    await world.gate.prune({ before: START });
    for (const query of [QUERY, 'late parcel'])
      expect((await world.entryOf('t5', query)).reasons).toEqual({});
  });

  test('has the room back that an erased flood took', async () => {
    const world = await opened();
    await world.gate.recordMany(times(200, use({ actorId: 'flood', query: 'late parcel' })));
    await world.gate.erase({ namespace, actorId: 'flood' });
    await world.gate.recordMany(crowd(40, use()));
    expect(await usesOf(world)).toBe(40);
  });

  test('reads an event again that an erase has brought back into the memory', async () => {
    const store = emptyStore(engine);
    const world = rankingOn(await store.open());
    await world.gate.record(use({ at: START - DAY }));
    await world.gate.recordMany(
      crowd(MEMORY_SIZE, use({ query: 'late parcel', weight: 0.001 }), 'p'),
    );
    expect(await usesOf(world)).toBe(0);
    await world.gate.erase({ namespace, actorId: 'p-7' });
    expect(await usesOf(world)).toBe(1);
  });

  test('counts a voter once, however many others have voted since', async () => {
    const moves = [];
    for (const own of [[on('t5', DOWN, { actorId: 'a' })], []]) {
      const world = await opened();
      const others = crowd(200, on('t5', UP, { query: 'late parcel' }));
      await world.gate.recordMany([
        ...own,
        on('t5', UP, { actorId: 'a', query: QUERY }),
        ...others,
      ]);
      moves.push(await world.moveOf('t5', QUERY));
    }
    expect(moves[0]).toBe(moves[1]);
  });
});

test('events that are no longer read lift their target for no other question', async () => {
  const { gate, entryOf } = await inMemory();
  await gate.recordMany(crowd(1000, use({ weight: 0.001 })));
  expect((await entryOf('t5', 'late parcel')).reasons).toEqual({});
});

test('the budget frees half its room in eight half-lives', async () => {
  const world = await inMemory({ policy: { halfLifeMs: DAY } });
  await world.gate.recordMany(crowd(300, use({ query: 'late parcel' })));
  world.clock.advance(8 * DAY);
  await world.gate.recordMany(crowd(300, use(), 'later'));
  expect(await usesOf(world)).toEqual(about(64));
});

test('an actor who came first has only their share once there is a crowd, and all again once it has gone', async () => {
  const world = await newProfile();
  await world.gate.recordMany(times(50, use({ actorId: 'first' })));
  await populated(world.gate);
  expect(await usesOf(world)).toBe(3);
  world.clock.advance(57 * DAY);
  await world.gate.record(use({ actorId: 'first' }));
  expect(await usesOf(world)).toEqual(about(51));
});

test.each([
  ['an actor', { actorId: 'bot' }],
  ['someone with no id', {}],
])('%s pushes nothing out of a full memory with clicks that do not count', async (_, who) => {
  const world = await inMemory();
  for (let week = 0; week < 8; week++) {
    world.clock.advance(7 * DAY);
    await world.gate.recordMany(crowd(130, use(), week));
  }
  world.clock.advance(21 * DAY);
  const counted = async () => (await world.entryOf('t5', QUERY)).features;
  await world.gate.recordMany(times(3, use(who)));
  const before = await counted();
  await world.gate.recordMany(times(1000, use(who)));
  expect(await counted()).toBe(before);
});

test('a flood of clicks, by any number of people, never reverses a vote', async () => {
  const { gate, clock, moveOf } = await inMemory();
  const embedding = [1, 2, 3];
  await gate.recordMany([on('t5', DOWN, { query: QUERY }), on('t2', UP, { query: QUERY })]);
  const calls = IS_SOAKING ? 100 : IS_MUTATING ? 1 : 2;
  for (let call = 0; call < calls; call++) {
    const flood = (targetId, signal) =>
      crowd(5000, on(targetId, signal, { query: QUERY, embedding }), call);
    await gate.recordMany([...flood('t5', USE), ...flood('t2', SKIP)]);
    clock.advance(DAY);
    expect(await moveOf('t5', QUERY, { embedding })).toBeLessThanOrEqual(0);
    expect(await moveOf('t2', QUERY, { embedding })).toBeGreaterThanOrEqual(0);
  }
}, 600_000);

describe("a person's own profile", () => {
  async function corrected(options, requests, actorOf) {
    const world = await newProfile(options);
    await established(world.gate);
    await populated(world.gate);
    let requestId;
    for (let number = 0; number < requests; number++) {
      ({ requestId } = await world.show(QUERY, { actorId: actorOf(number) }));
      await world.gate.used({ requestId, targetIds: ['t1'] });
    }
    await world.gate.vote({ requestId, signal: 'correction', targetIds: ['t1'] });
    return world;
  }

  test.each([
    ['with actorShare 1', { policy: { actorShare: 1 } }, 40],
    ['with ten requests of one actor', {}, 10],
    ['with many', {}, 55],
  ])('%s takes a correction at once, and with a word added', async (_, options, requests) => {
    const { gate, show, placeOf } = await corrected(options, requests, () => 'me');
    for (const query of [QUERY, `${QUERY} please`, `So, ${QUERY}`])
      expect(idsOf((await show(query)).ranked)).not.toContain('t1');
    expect(await placeOf('t1', 'late parcel')).toBe(1);
    expect((await gate.report({ profileId: 'bot' })).trust.isPersonal).toBe(true);
  });

  test.each([
    ['nine requests', 9, () => 'me'],
    ['two actors', 12, (number) => (number === 3 ? 'you' : 'me')],
    ['a second actor since trust was fitted', 55, (number) => (number === 52 ? 'you' : 'me')],
    ['no actor', 12, () => undefined],
  ])('is not one with %s', async (_, requests, actorOf) => {
    const { gate, placeOf } = await corrected({}, requests, actorOf);
    expect(await placeOf('t1', QUERY)).toBeLessThanOrEqual(3);
    expect((await gate.report({ profileId: 'bot' })).trust.isPersonal).toBe(false);
  });
});
