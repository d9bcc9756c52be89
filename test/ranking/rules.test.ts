import fc from 'fast-check';
import { featuresIn as storedIn } from '../../domain/ranking/stored-features';
import { Session } from '../../infrastructure/sql/session';
import { emptyStore } from '../support/empty-stores';
import {
  crowd,
  DOWN,
  HITS,
  idsOf,
  inMemory,
  on,
  OPTIONS,
  QUERY,
  SKIP,
  teach,
  UP,
  USE,
} from '../support/ranking';
import {
  CLICK,
  collect,
  KEY,
  DAY,
  ENGINES,
  IS_MUTATING,
  IS_SOAKING,
  START,
  times,
} from '../support/stores';

// The numbers are those of the rules in docs/ranking.md.

const RUNS = IS_SOAKING ? 3000 : IS_MUTATING ? 10 : 100;
const pick = fc.constantFrom;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const TARGETS = times(6, (index) => `t${index}`);
const query = fc
  .array(pick('card', 'lost', 'my', 'late'), { minLength: 1, maxLength: 2 })
  .map((words) => words.join(' '));
/** Vectors that are near each other, far apart, and of another model. */
const embedding = maybe(
  pick([1, 1, 1, 0], [1, 1, 0.7, 0.2], [1, 0.5, 1, -0.3], [-1, 1, 0, 3], [1, 1]),
);
/** The fields of a query, with an embedding or without, or none. */
const question = fc.record({ query, embedding });
const anyQuestion = maybe(question);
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
          asked: anyQuestion,
          at: pick(0, 1, DAY, 9 * DAY, 50 * DAY).map((age) => START - age),
        }),
        pick(1, 1, 1, 4, 4, 20, 150),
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
        more.map(({ asked, ...event }) =>
          on(`${run} ${event.targetId}`, event.signal, {
            ...event,
            ...asked,
            targetId: `${run} ${event.targetId}`,
          }),
        ),
      );
    await add(events);
    const rank = (base, asked, more) =>
      world.gate.rank(TARGETS, {
        ...{ profileId: 'bot', ...asked, ...more },
        id: (id) => `${run} ${id}`,
        score: (id) => base[TARGETS.indexOf(id)],
      });
    const moveOf = async (...args) => {
      const { score, baseScore } = (await rank(...args)).find(({ item }) => item === 't0');
      return score - baseScore;
    };
    return { gate: world.gate, add, rank, moveOf, idOf: (id) => `${run} ${id}` };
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
      anyQuestion,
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
    '3: neither clicks nor exploring reverse a vote, under %j',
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
        anyQuestion,
        maybe(fc.record({ seed: fc.nat() })),
        async (events, votes, base, asked, explore) => {
          const isOwnVote = (event) =>
            event.targetId === 't0' &&
            !event.signal.startsWith('implicit') &&
            [asked?.query, undefined].includes(event.asked?.query);
          const { moveOf } = await after([
            ...votes.map(([signal, isAsked]) => ({
              targetId: 't0',
              signal,
              asked: isAsked ? asked : undefined,
            })),
            ...events.filter((event) => !isOwnVote(event)),
          ]);
          const balance = votes.reduce((sum, [signal]) => sum + (signal === UP ? 1 : -1), 0);
          expect(
            Math.sign(balance) * (await moveOf(base, asked, { explore })) + 0,
          ).toBeGreaterThanOrEqual(0);
        },
      );
    },
  );

  test('3: one vote moves a target as far as all implicit feedback can', async () => {
    const { after } = await worldAt(trust, { actorShare: 1 });
    await holds(13, burstsOf(implicit), scores, question, async (events, base, asked) => {
      const moveAfter = async (events) => (await after(events)).moveOf(base, asked);
      const clicked = await moveAfter(events);
      const voted = await moveAfter([{ targetId: 't0', signal: clicked > 0 ? UP : DOWN, asked }]);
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

  test('3: clicks can cancel a quarter of a confirmed lead of four', async () => {
    const { gate, entryOf } = await worldAt(trust);
    const hits = HITS.slice(0, 2);
    await gate.recordMany(crowd(4, on('t1', UP, { query: QUERY })));
    const voted = await entryOf('t1', QUERY, {}, hits);
    await gate.recordMany(crowd(120, on('t1', SKIP, { query: QUERY })));
    const { score, baseScore } = await entryOf('t1', QUERY, {}, hits);
    expect(score).toBeLessThan(voted.score);
    expect(score - baseScore).toBeGreaterThan(0.7499 * (voted.score - baseScore));
  });

  test("4: neither clicks, exploring nor unconfirmed votes hide the retriever's first result", async () => {
    const { after } = await worldAt(trust);
    const options = fc.record({
      influence: pick(0.3, 5, 1e308),
      limit: pick(undefined, 2),
      explore: maybe(fc.record({ seed: fc.nat() })),
    });
    const hasFewVoters = (event) =>
      event.signal.startsWith('implicit') || ['a', 'b', undefined].includes(event.actorId);
    await holds(
      15,
      anyFeedback,
      scores,
      anyQuestion,
      options,
      async (events, base, asked, options) => {
        const ranked = await (await after(events.filter(hasFewVoters))).rank(base, asked, options);
        expect(ranked.slice(0, 3).map(({ basePosition }) => basePosition)).toContain(1);
        const numbers = ranked.flatMap(({ score, reasons }) => [score, ...Object.values(reasons)]);
        expect(numbers.filter((number) => !Number.isFinite(number))).toEqual([]);
        expect(ranked).toEqual(ranked.toSorted((a, b) => b.score - a.score));
      },
    );
  });

  test('4: three people who agree can', async () => {
    const { gate, placeOf, entryOf } = await worldAt(trust);
    await gate.recordMany([
      ...crowd(15, on('t1', SKIP, { query: QUERY })),
      ...HITS.slice(1, 9).flatMap(({ id }) => crowd(15, on(id, USE, { query: QUERY }))),
      ...times(50, on('t1', DOWN, { query: QUERY })),
      ...crowd(2, on('t1', DOWN, { query: QUERY })),
    ]);
    expect([await placeOf('t1', QUERY), await placeOf('t1', QUERY, { limit: 2 })]).toEqual([3, 2]);
    expect((await entryOf('t1', QUERY)).reasons.keptInSight).toBeGreaterThan(0);
    await gate.record(on('t1', DOWN, { query: QUERY, actorId: 'third' }));
    expect(await placeOf('t1', QUERY)).toBeGreaterThan(10);

    await gate.recordMany(
      HITS.slice(1, 5).flatMap(({ id }) => crowd(3, on(id, UP, { query: 'parcel' }))),
    );
    expect(await placeOf('t1', 'parcel')).toBe(5);
  });

  test.each([QUERY, undefined])(
    '7: old feedback never buries a new target, for %p',
    async (query) => {
      const { gate, clock, rank, entryOf } = await worldAt(trust);
      const hits = HITS.toSpliced(2, 0, { id: 'new', score: 18.5 });
      const order = async () => idsOf(await rank(query, { influence: 1 }, hits)).slice(0, 4);
      await gate.recordMany(crowd(100, on('t3', USE, { query })));
      expect(idsOf(await rank(query, { influence: 1 }))[0]).toBe('t3');
      expect(await order()).toEqual(['t1', 't2', 'new', 't3']);
      expect((await entryOf('t3', query, {}, hits)).reasons.heldByNewTarget).toBeLessThan(0);

      clock.advance(30 * DAY);
      await gate.record(on('new', SKIP, { query: 'something else' }));
      expect(await order()).toEqual(['t1', 't2', 'new', 't3']);
      clock.advance(7 * DAY);
      await gate.recordMany(crowd(10, on('t3', USE, { query }), 'later'));
      expect((await order())[0]).toBe('t3');
    },
  );

  test('7: nor do the thumbs-ups of people who never saw it', async () => {
    const { gate, clock, show, rank } = await worldAt(trust);
    const versions = HITS.toSpliced(2, 0, { id: 'new', score: 18.5 });
    const upvote = async (actorId, hits) => {
      const { requestId } = await show(QUERY, { actorId }, hits);
      await gate.vote({ requestId, signal: UP, targetIds: ['t3'] });
    };
    const firstAmong = async (hits, each = gate) =>
      (await each.rank(hits, { ...OPTIONS, query: QUERY }))[0].targetId;
    for (const actorId of ['a', 'b', 'c', 'd']) await upvote(actorId, HITS);
    // Where people only vote, nothing else could lift it again.
    expect(await firstAmong(versions)).toBe('t3');

    await gate.record(on('t3', USE, { query: QUERY }));
    expect(idsOf(await rank(QUERY, {}, versions)).slice(2, 4)).toEqual(['new', 't3']);
    const imported = await inMemory();
    await imported.gate.importEvents(
      await collect(gate.exportEvents({ ...KEY, namespace: 'default', targetId: 't3' })),
    );
    expect(await firstAmong(versions, imported.gate)).toBe('t1');

    // A rival that was there all along gains nothing by its first click.
    clock.advance(DAY);
    await gate.record(on('unclicked', USE, { query: QUERY }));
    expect(await firstAmong(HITS.with(1, { id: 'unclicked', score: 19 }))).toBe('t3');
    await gate.record(on('new', SKIP, { query: QUERY }));
    await upvote('e', versions);
    expect(await firstAmong(versions)).toBe('t3');
  });

  test.each([
    [100, 5],
    [1000, 10],
  ])(
    '8: after %d uses, a target gives way once %d people in a row find nothing used',
    async (uses, failures) => {
      const { gate, show, placeOf } = await worldAt(trust);
      const fail = async (actorId) => {
        const { requestId } = await show(QUERY, { actorId });
        return gate.used({ requestId, targetIds: [], scorerRunId: 'run' });
      };
      await gate.recordMany([...crowd(uses, on('t4', USE, { query: QUERY }))]);
      for (let person = 0; person < failures; person++) {
        expect(await placeOf('t4', QUERY)).toBe(1);
        expect(await fail(`p${person}`)).toMatchObject(times(5, { kind: 'forcedZero' }));
      }
      expect(await placeOf('t4', QUERY)).toBeGreaterThan(3);
    },
  );

  test.each([
    ['one person', times(9, on('t4', SKIP, { query: QUERY, actorId: 'a' }))],
    ['another question', crowd(9, on('t4', SKIP, { query: 'reset' }))],
    [
      'a use between them',
      crowd(9, on('t4', SKIP, { query: QUERY })).with(4, on('t4', USE, { query: QUERY })),
    ],
  ])('8: five negatives are no change of mind with %s', async (_, events) => {
    const { gate, entryOf } = await worldAt(trust);
    await gate.recordMany([...crowd(20, on('t4', USE, { query: QUERY })), ...events]);
    expect(storedIn((await entryOf('t4', QUERY)).features)[0].uses).toBeGreaterThan(3);
  });

  test('explain gives the reasons and the place that rank gives', async () => {
    const { after } = await worldAt(trust);
    const order = fc.shuffledSubarray(TARGETS, { minLength: 1 });
    const edits = fc.array(fc.tuple(pick('pin', 'hide'), pick(...TARGETS), query), {
      maxLength: 2,
    });
    await holds(16, anyFeedback, edits, order, anyQuestion, async (events, edits, order, asked) => {
      const { gate, idOf } = await after(events);
      const among = order.map(idOf);
      for (const [kind, id, query] of edits)
        await gate[kind]({ profileId: 'bot', targetId: idOf(id), query });
      const ranked = await gate.rank(among, { profileId: 'bot', id: String, ...asked });
      for (const [index, targetId] of among.entries()) {
        const place = idsOf(ranked).indexOf(targetId);
        const { reasons, position, basePosition } = await gate.explain(
          { profileId: 'bot', targetId },
          { ...asked, among },
        );
        expect([reasons, position, basePosition]).toEqual([
          ranked[place]?.reasons ?? {},
          place + 1 || null,
          index + 1,
        ]);
      }
    });
  });

  test('5: with no query, a thumbs-down that pushes a correction out of the latest voters raises nothing', async () => {
    const { gate, moveOf } = await worldAt(trust);
    await gate.recordMany(crowd(150, on('t9', 'correction', { query: QUERY })));
    const before = await moveOf('t9');
    await gate.record(on('t9', DOWN, { actorId: 'a' }));
    expect(await moveOf('t9')).toBeLessThan(before + 1e-9);
  });

  test('5: one more use or thumbs-up never lowers a target, nor a negative raises it', async () => {
    const { after } = await worldAt(trust);
    const signal = pick(USE, SKIP, UP, DOWN);
    await holds(
      14,
      anyFeedback,
      scores,
      anyQuestion,
      signal,
      actorId,
      async (events, base, asked, signal, actorId) => {
        // A correction weighs more than the thumbs-down that would replace it.
        const isReplaced = (event) => event.signal === 'correction' && event.actorId === actorId;
        const { add, moveOf } = await after(events.filter((event) => !isReplaced(event)));
        const before = await moveOf(base, asked);
        await add([{ targetId: 't0', signal, asked, actorId }]);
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
        embedding: [1, index],
        ...extra,
      });
      await gate.recordMany([
        ...times(count, event('implicit_positive', { weight: 1e-4 })),
        ...times(count, event('correction')),
      ]);
      const send = jest.spyOn(Session.prototype, 'send');
      await gate.rank([targetId], {
        profileId: 'bot',
        id: String,
        query: 'q10000',
        embedding: [1, 0],
      });
      const answers = await Promise.all(send.mock.results.map(({ value }) => value));
      send.mockRestore();
      bytesRead.push(JSON.stringify(answers).length);
    }
    expect(bytesRead[0]).toBeGreaterThan(2000);
    expect(bytesRead[1]).toBeLessThan(1.1 * bytesRead[0]);
  },
);
