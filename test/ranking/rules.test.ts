import fc from 'fast-check';
import { Session } from '../../infrastructure/sql/session';
import { emptyStore } from '../support/empty-stores';
import {
  crowd,
  DOWN,
  HITS,
  idsOf,
  inMemory,
  on,
  QUERY,
  SKIP,
  teach,
  UP,
  USE,
} from '../support/ranking';
import { CLICK, DAY, ENGINES, IS_MUTATING, IS_SOAKING, START, times } from '../support/stores';

// The numbers are those of the rules in docs/ranking.md.

const RUNS = IS_SOAKING ? 3000 : IS_MUTATING ? 10 : 100;
const pick = fc.constantFrom;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const TARGETS = times(6, (index) => `t${index}`);
const query = fc
  .array(pick('card', 'lost', 'my', 'late'), { minLength: 1, maxLength: 2 })
  .map((words) => words.join(' '));
const actorId = maybe(pick('a', 'b', 'c', 'crowd'));
const implicit = pick(USE, USE, SKIP);
const burstsOf = (signal) =>
  fc
    .array(
      fc.tuple(
        fc.record({
          targetId: pick('t0', ...TARGETS),
          signal,
          actorId,
          query: maybe(query),
          at: pick(0, 1, DAY, 9 * DAY, 50 * DAY).map((age) => START - age),
        }),
        pick(1, 1, 4, 20),
      ),
      { maxLength: 20, size: 'max' },
    )
    .map((bursts) =>
      bursts.flatMap(([event, count]) =>
        event.actorId === 'crowd' ? crowd(count, event) : times(count, event),
      ),
    );
const anyFeedback = burstsOf(fc.oneof(implicit, implicit, pick(UP, DOWN, 'correction')));
const scores = fc.array(fc.integer({ min: -50, max: 50 }), { minLength: 6, maxLength: 6 });

/** Each run has targets of its own, in one profile, so that they all meet the same trust. */
async function worldAt(trust, policy) {
  const world = await inMemory({ policy });
  if (trust === 'bold') await teach(world, 120);
  let runs = 0;
  const after = async (events) => {
    const run = runs++;
    const add = (more) =>
      world.gate.recordMany(
        more.map((event) =>
          on(`${run} ${event.targetId}`, event.signal, {
            ...event,
            targetId: `${run} ${event.targetId}`,
          }),
        ),
      );
    await add(events);
    const rank = (base, asked, more) =>
      world.gate.rank(TARGETS, {
        ...{ profileId: 'bot', query: asked, ...more },
        id: (id) => `${run} ${id}`,
        score: (id) => base[TARGETS.indexOf(id)],
      });
    const moveOf = async (...args) => {
      const { score, baseScore } = (await rank(...args)).find(({ item }) => item === 't0');
      return score - baseScore;
    };
    return { add, rank, moveOf };
  };
  return { ...world, after };
}

const holds = (seed, ...args) => fc.assert(fc.asyncProperty(...args), { seed, numRuns: RUNS });

describe.each(['cautious', 'bold'])('with %s trust', (trust) => {
  test('1: the order is the same for scores that are scaled or shifted', async () => {
    const { after } = await worldAt(trust);
    const [scale, shift] = [pick(1e-9, 1 / 61, 3, 1e300), pick(0, -1000, 77)];
    await holds(
      11,
      anyFeedback,
      scores,
      maybe(query),
      scale,
      shift,
      async (events, base, asked, scale, shift) => {
        const { rank } = await after(events);
        const plain = await rank(base, asked);
        const moved = await rank(
          base.map((score) => scale * (score + shift)),
          asked,
        );
        // Targets whose scores tie may change places by a rounding error.
        const plainScoreOf = ({ item }) => plain.find((each) => each.item === item).score;
        expect(moved.map(plainScoreOf)).toEqual(plain.map(({ score }) => expect.closeTo(score, 7)));
        for (const { score, baseScore, reasons } of plain)
          expect(Object.values(reasons).reduce((sum, part) => sum + part, baseScore)).toBeCloseTo(
            score,
            7,
          );
      },
    );
  });

  test.each([100, -100, 1e4, -1e4, 1e300])(
    '1: an outlier of %d does not magnify a move',
    async (score) => {
      const { gate, moveOf } = await worldAt(trust);
      await gate.recordMany([on('t2', USE, { query: QUERY }), on('t20', DOWN, { query: QUERY })]);
      for (const id of ['t2', 't20']) {
        const ratio =
          (await moveOf(id, QUERY, {}, [...HITS, { id: 'far', score }])) /
          (await moveOf(id, QUERY));
        expect(ratio).toBeGreaterThan(0.5);
        expect(ratio).toBeLessThan(1.5);
      }
    },
  );

  test.each([QUERY, undefined])(
    "2: no feedback or no influence leaves the host's order, for %p",
    async (asked) => {
      const { gate, rank, moveOf } = await worldAt(trust);
      const tied = HITS.map(({ id }, index) => ({ id, score: -(index >> 2) }));
      const asGiven = tied.map((item) => ({
        item,
        score: item.score,
        baseScore: item.score,
        reasons: {},
      }));
      const entries = async (more) =>
        (await rank(asked, more, tied)).map(({ item, score, baseScore, reasons }) => ({
          item,
          score,
          baseScore,
          reasons,
        }));
      expect(await entries()).toEqual(asGiven);
      await gate.record(on('t20', UP, { query: QUERY }));
      expect(await entries({ influence: 0, explore: { seed: 1 } })).toEqual(asGiven);

      const move = await moveOf('t20', asked);
      expect(move).toBeGreaterThan(0);
      expect(await moveOf('t20', asked, { influence: 0.3 })).toBe(move);
      expect(await moveOf('t20', asked, { influence: 0.6 })).toBeCloseTo(2 * move, 9);
    },
  );

  test.each([{}, { actorShare: 1, implicitWeight: 1.5 }])(
    '3: clicks never pass a vote, under %j',
    async (policy) => {
      const { after } = await worldAt(trust, policy);
      const votes = fc.array(fc.tuple(pick(UP, DOWN), fc.boolean()), {
        minLength: 1,
        maxLength: 5,
      });
      await holds(
        12,
        anyFeedback,
        votes,
        scores,
        maybe(query),
        async (events, votes, base, asked) => {
          const isOwnVote = (event) =>
            event.targetId === 't0' &&
            !event.signal.startsWith('implicit') &&
            [asked, undefined].includes(event.query);
          const { moveOf } = await after([
            ...votes.map(([signal, isAsked]) => ({
              targetId: 't0',
              signal,
              query: isAsked ? asked : undefined,
            })),
            ...events.filter((event) => !isOwnVote(event)),
          ]);
          const balance = votes.reduce((sum, [signal]) => sum + (signal === UP ? 1 : -1), 0);
          expect(Math.sign(balance) * (await moveOf(base, asked)) + 0).toBeGreaterThanOrEqual(0);
        },
      );
    },
  );

  test('3: one vote moves a target as far as all implicit feedback can', async () => {
    const { after } = await worldAt(trust, { actorShare: 1 });
    await holds(13, burstsOf(implicit), scores, query, async (events, base, asked) => {
      const moveAfter = async (events) => (await after(events)).moveOf(base, asked);
      const clicked = await moveAfter(events);
      const voted = await moveAfter([
        { targetId: 't0', signal: clicked > 0 ? UP : DOWN, query: asked },
      ]);
      expect(Math.abs(voted)).toBeGreaterThanOrEqual(Math.abs(clicked));
    });
  });

  test('3: a thumbs-down costs first place, and 70 days of clicks never lift it', async () => {
    const { gate, clock, placeOf, moveOf } = await worldAt(trust);
    await gate.record(on('t1', DOWN, { query: QUERY }));
    expect(await placeOf('t1', QUERY)).toBeGreaterThan(1);
    for (let day = 0; day < 70; day++) {
      clock.advance(DAY);
      await gate.recordMany(crowd(20, on('t1', USE, { query: QUERY }), day));
    }
    expect(await moveOf('t1', QUERY)).toBeLessThanOrEqual(0);
  });

  test("4: clicks never hide the retriever's first result, and votes can", async () => {
    const { gate, rank, placeOf, entryOf } = await worldAt(trust);
    await gate.recordMany([
      ...crowd(15, on('t1', SKIP, { query: QUERY })),
      ...HITS.slice(1, 9).flatMap(({ id }) => crowd(15, on(id, USE, { query: QUERY }))),
    ]);
    for (const influence of [0.3, 5]) expect(await placeOf('t1', QUERY, { influence })).toBe(3);
    expect((await entryOf('t1', QUERY)).reasons.keptInSight).toBeGreaterThan(0);
    expect(idsOf(await rank(QUERY, {}, HITS.toReversed()))[2]).toBe('t1');

    await gate.recordMany(HITS.slice(1, 5).map(({ id }) => on(id, UP, { query: QUERY })));
    expect(await placeOf('t1', QUERY)).toBe(5);
    await gate.record(on('t1', DOWN, { query: QUERY }));
    expect(await placeOf('t1', QUERY)).toBeGreaterThan(5);
  });

  test('5: one more use or thumbs-up never lowers a target, nor a negative raises it', async () => {
    const { after } = await worldAt(trust);
    const signal = pick(USE, SKIP, UP, DOWN);
    await holds(
      14,
      anyFeedback,
      scores,
      maybe(query),
      signal,
      actorId,
      async (events, base, asked, signal, actorId) => {
        // A correction weighs more than the thumbs-down that would replace it.
        const isReplaced = (event) => event.signal === 'correction' && event.actorId === actorId;
        const { add, moveOf } = await after(events.filter((event) => !isReplaced(event)));
        const before = await moveOf(base, asked);
        await add([{ targetId: 't0', signal, query: asked, actorId }]);
        const change = (await moveOf(base, asked)) - before;
        expect([USE, UP].includes(signal) ? change : -change).toBeGreaterThan(-1e-6);
      },
    );
  });
});

test.each(ENGINES)(
  '6: ranking on %s reads no more of a key with ten times the feedback',
  async (engine) => {
    const gate = await emptyStore(engine).open();
    const bytesRead = [];
    for (const [targetId, count] of [
      ['a', 300],
      ['b', 3000],
    ]) {
      const event = (signal, extra) => (index) => ({
        ...CLICK,
        targetId,
        signal,
        query: `q${1e4 + index}`,
        ...extra,
      });
      await gate.recordMany([
        ...times(count, event('implicit_positive', { weight: 1e-4 })),
        ...times(count, event('correction')),
      ]);
      const send = jest.spyOn(Session.prototype, 'send');
      await gate.rank([targetId], { profileId: 'bot', id: String, query: 'q10000' });
      const answers = await Promise.all(send.mock.results.map(({ value }) => value));
      send.mockRestore();
      bytesRead.push(JSON.stringify(answers).length);
    }
    expect(bytesRead[0]).toBeGreaterThan(2000);
    expect(bytesRead[1]).toBeLessThan(1.1 * bytesRead[0]);
  },
);
