import fc from 'fast-check';
import { DEFAULT_POLICY } from '../../domain/gate/policy';
import { fitTrust, START_TRUST } from '../../domain/trust/trust';
import { trustCache, trustReader } from '../../infrastructure/access/trust-cache';
import { openInside } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import { cli } from '../support/processes';
import { HITS, idsOf, inMemory, OPTIONS, QUERY, rankingOn, teach } from '../support/ranking';
import { ENGINES, failure, newStore, seeded, times } from '../support/stores';

const HOUR = 3_600_000;
const trustOf = async (gate, profileId = 'bot') => (await gate.report({ profileId })).trust;

describe.each(ENGINES)('trust on %s', (engine) => {
  test('is the same in another process and in a copy, and belongs to one profile', async () => {
    const store = emptyStore(engine);
    const [gate, other] = [await store.open(), await store.open()];
    const start = await trustOf(other);
    expect(start).toMatchObject({ requests: 0, retriever: 1 });
    expect(Math.min(...Object.values(start.worth))).toBeGreaterThan(0);
    await teach(rankingOn(gate), 64);

    const trust = await trustOf(gate);
    expect(trust.requests).toBe(60);
    expect(trust.retriever).toBeLessThan(1);
    expect(trust.worth.use).toBeGreaterThan(2 * start.worth.use);
    expect(trust.worth.vote).toBeGreaterThan(trust.worth.use);
    const copy = newStore();
    expect(await gate.copyTo(copy.options)).toMatchObject({ examples: 64 });
    for (const each of [other, await copy.open()]) expect(await trustOf(each)).toEqual(trust);
    expect(await trustOf(gate, 'another')).toEqual(start);
    expect((await gate.report({ namespace: 'other', profileId: 'bot' })).trust).toEqual(start);
    expect(await gate.report()).not.toHaveProperty('trust');
    expect((await cli(['report', ...store.cliFlags, '--profile', 'bot'])).stdout).toMatch(
      /learnt from 60 requests. The retriever's order counts 0\.\d\d times.*a use, for the same question +\d/s,
    );
  });

  test('keeps nothing of an erased person, in any process', async () => {
    const store = emptyStore(engine);
    const [gate, other] = [await store.open(), await store.open()];
    const start = await trustOf(other);
    await teach(rankingOn(gate), 21, (number) => ({ actorId: number % 2 ? 'gone' : 'stays' }));
    expect(await trustOf(other)).toMatchObject({ requests: 21 });
    await gate.erase({ namespace: 'default', actorId: 'gone' });
    expect(await trustOf(other)).toMatchObject({ requests: 11 });
    await gate.erase({ namespace: 'default', actorId: 'stays' });
    expect([await trustOf(other), (await store.rowCounts()).examples]).toEqual([start, 0]);
  });

  test('does not outlive a rollback', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await teach(rankingOn(gate), 8);
    const rolledBack = store
      .host()
      .transaction()
      .execute(async (trx) => {
        const inside = rankingOn(gate.within(trx));
        await teach(inside, 1, () => ({ actorId: 'undone' }));
        await inside.rank(QUERY);
        throw new Error('undo');
      });
    await expect(rolledBack).rejects.toThrow('undo');
    const other = rankingOn(await store.open());
    await other.gate.serve({ profileId: 'bot', requestId: 'r', ranked: await other.rank(QUERY) });
    await other.gate.used({ requestId: 'r', targetIds: ['t1'] });
    expect(await trustOf(gate)).toEqual(await trustOf(await store.open()));
  });

  test("learns from a request's first uses only, and not once a target was erased from it", async () => {
    const store = emptyStore(engine);
    const { gate, show } = rankingOn(await store.open());
    const stored = () => store.query('select used from foldgate_examples');
    for (const requestId of ['r', 'erased']) await show(QUERY, { requestId });
    await gate.used({ requestId: 'r', targetIds: [], scorerRunId: 'run' });
    for (const targetId of ['t2', 't3']) await gate.used({ requestId: 'r', targetIds: [targetId] });
    expect((await stored()).map(({ used }) => Number(used))).toEqual([0b10]);

    await gate.erase({ namespace: 'default', targetId: 't1' });
    for (const requestId of ['r', 'erased']) await gate.used({ requestId, targetIds: ['t4'] });
    expect(await stored()).toEqual([]);
  });

  test('once its sample is full, takes 20 requests an hour, and reads no more', async () => {
    const store = emptyStore(engine);
    const inside = await openInside(store);
    const { gate } = inside;
    const ranked = await gate.rank(HITS.slice(0, 2), OPTIONS);
    const flood = (count) =>
      Promise.all(
        times(count, async () => {
          const [{ requestId }] = await gate.serve({ profileId: 'bot', ranked });
          await gate.used({ requestId, targetIds: ['t1'] });
        }),
      );
    await flood(2100);
    for (let hour = 0; hour < 5; hour++) {
      store.clock.advance(HOUR);
      await flood(300);
    }
    expect(await store.query('select max(number) as most from foldgate_examples')).toEqual([
      { most: engine === 'sqlite' ? 2100 : '2100' },
    ]);
    expect(await trustOf(gate)).toMatchObject({ requests: 2000 });
    inside.intercept = jest.fn((_, send) => send());
    await gate.rank(HITS, OPTIONS);
    expect(inside.intercept.mock.calls.filter(([sql]) => sql.includes('"features"'))).toEqual([]);
  });
});

describe('the cache of trust', () => {
  const PROFILE = { namespace: 'default', profileId: 'bot' };
  async function cacheOver() {
    const ranked = await (await inMemory()).rank(QUERY);
    const features = ranked.map((entry) => entry.features).join('');
    const world = { used: 2, pause: async () => {} };
    const sampleOf = async () =>
      times(9, { features, used: world.used, skipped: 0, hour: 1, voice: 5 });
    const reads = { read: (work) => work({ examples: { sampleOf } }), pause: () => world.pause() };
    const read = trustReader(reads, trustCache());
    world.trust = (removals, waitMs) =>
      read(PROFILE, { latestNumber: 9, latest: '', removals }, DEFAULT_POLICY, waitMs);
    return world;
  }

  test('does not fit again when another profile has lost examples', async () => {
    const world = await cacheOver();
    const first = await world.trust(0);
    expect(await world.trust(1)).toBe(first);
    world.used = 4;
    expect(await world.trust(2)).not.toEqual(first);
  });

  test('gives a search the trust that it has, while a fit takes long', async () => {
    const world = await cacheOver();
    let finish;
    const slow = () => {
      const held = new Promise((resolve) => (finish = resolve));
      world.pause = () => held;
    };
    slow();
    expect(await world.trust(0, 1)).toBe(START_TRUST);
    finish();
    const older = await world.trust(0);
    expect(older.requests).toBe(9);

    world.used = 4;
    slow();
    expect(await world.trust(1, 1)).toBe(older);
    finish();
    expect(await world.trust(1)).not.toEqual(older);
  });
});

test('serve teaches with ranked, however it was cut or sent, and not with targetIds', async () => {
  const { gate, rank } = await inMemory();
  const ranked = JSON.parse(JSON.stringify(await rank(QUERY, { influence: 0 })));
  const shown = [ranked[7], ranked[0], ranked[2]];
  const requestsAfter = async (list) => {
    const served = await gate.serve({ profileId: 'bot', query: QUERY, ...list });
    expect(idsOf(served)).toEqual(['t8', 't1', 't3']);
    for (const { serveLedgerId } of served.slice(0, 2))
      await gate.grade({ scorerRunId: 'run', grades: [{ serveLedgerId, grade: 'used' }] });
    return (await trustOf(gate)).requests;
  };
  expect(await requestsAfter({ targetIds: idsOf(shown) })).toBe(0);
  expect(await requestsAfter({ ranked: shown })).toBe(1);

  for (const [list, message] of [
    [{}, /targetIds is missing/],
    [{ ranked, targetIds: [] }, /Give one/],
    [{ ranked: [{ targetId: 't1' }] }, /ranked\[0\] must have/],
    [{ ranked: [{ ...ranked[0], features: 'x' }] }, /ranked\[0\] must have/],
  ])
    await expect(gate.serve(list)).rejects.toMatchObject(failure('INVALID_INPUT', message));
});

test('the fit gives usable weights for any stored text, in a bounded number of passes', async () => {
  const digit = fc.oneof(
    fc.constantFrom('0', 'o', 'P'),
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
  );
  const row = fc.oneof(
    fc.string({ unit: digit, minLength: 22, maxLength: 22 }),
    fc.string({ unit: digit, minLength: 28, maxLength: 28 }).map((text) => `p${text}`),
    fc.constant('z'),
  );
  const example = fc.record({
    features: fc.oneof(
      fc.array(row, { maxLength: 4 }).map((rows) => rows.join('')),
      fc.string(),
    ),
    used: fc.integer({ min: -1, max: 15 }),
    hour: fc.nat(),
    skipped: fc.nat(10_000),
    voice: fc.nat(3),
  });
  const property = fc.asyncProperty(
    fc.array(example),
    fc.constantFrom(1, 200),
    async (examples, copies) => {
      const pause = jest.fn();
      const policy = { ...DEFAULT_POLICY, actorShare: 1 };
      const { weights } = await fitTrust(times(copies, examples).flat(), policy, pause);
      expect(Object.values(weights).filter((weight) => !(weight >= 0 && weight < 1e6))).toEqual([]);
      expect(weights.place).toBeGreaterThan(0);
      expect(pause.mock.calls.length).toBeLessThanOrEqual(20);
    },
  );
  await fc.assert(property, { seed: 21, numRuns: 100 });
});

/** The share of right first results in the second half of a small closed loop, less the retriever's. */
async function gainIn({ retrieverIsRight, chanceOfClick }) {
  const { gate, clock, show } = await inMemory();
  const below = seeded(5);
  const happens = (chance) => below(1000) < 1000 * chance;
  let gain = 0;
  for (let number = 0; number < 800; number++) {
    clock.advance(HOUR);
    const topic = below(20);
    const query = `${below(4)}topic${topic} ${below(4)}topic${topic} filler${below(30)}`;
    const ids = times(6, (index) => `doc${(topic + index) % 20}`);
    const place = happens(retrieverIsRight) ? 0 : 1 + below(4);
    const hits = ids
      .slice(1)
      .toSpliced(place, 0, ids[0])
      .map((id, index) => ({ id, score: -index }));
    const { requestId, ranked } = await show(query, { actorId: `p${number}` }, hits);
    const targetIds = idsOf(ranked).filter((id, index) =>
      happens(chanceOfClick(id === ids[0], index + 1)),
    );
    await gate.used({ requestId, targetIds });
    if (number >= 400) gain += (Number(ranked[0].targetId === ids[0]) - Number(place === 0)) / 400;
  }
  return gain;
}

test('ranking helps a poor retriever', async () => {
  const chanceOfClick = (isRight, place) => (isRight ? 0.8 : 0.08) / place;
  expect(await gainIn({ retrieverIsRight: 0.4, chanceOfClick })).toBeGreaterThan(0.4);
});

test.each([
  ['noisy', (isRight, place) => (isRight ? 0.7 : 0.5) / place],
  ['blind', (_, place) => 0.4 / place],
])('ranking does not harm a good retriever whose clicks are %s', async (_, chanceOfClick) => {
  expect(await gainIn({ retrieverIsRight: 0.95, chanceOfClick })).toBeGreaterThan(-0.02);
});
