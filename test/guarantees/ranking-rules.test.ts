import fc from 'fast-check';
import { openInside } from '../support/container';
import { CLICK, DAY, ENGINES, newStore, START, times } from '../support/stores';

const pick = fc.constantFrom;
const TARGETS = times(6, (index) => `t${index}`);
const query = fc
  .array(pick('card', 'lost', 'my', 'refund', 'late'), { minLength: 1, maxLength: 3 })
  .map((words) => words.join(' '));
const maybeQuery = fc.option(query, { nil: undefined });
const burstsOf = (targetId, signal) =>
  fc
    .array(
      fc.tuple(
        fc.record({
          targetId,
          signal,
          query: maybeQuery,
          at: pick(0, 1, DAY, 9 * DAY, 50 * DAY).map((age) => START - age),
        }),
        pick(1, 1, 4, 30),
      ),
      { maxLength: 12 },
    )
    .map((bursts) => bursts.flatMap(([event, count]) => times(count, event)));
const implicit = pick('implicit_positive', 'implicit_positive', 'implicit_negative');
const anyFeedback = (targets) =>
  burstsOf(pick(...targets), fc.oneof(implicit, implicit, pick('explicit_positive', 'correction')));
const scores = fc.array(fc.integer({ min: -50, max: 50 }), { minLength: 6, maxLength: 6 });

let profiles = 0;
async function rankerAfter(gate, events) {
  const profileId = `p${profiles++}`;
  await gate.recordMany(events.map((event) => ({ ...event, profileId })));
  return (base, asked) =>
    gate.rank(TARGETS, {
      profileId,
      query: asked,
      id: String,
      score: (id) => base[TARGETS.indexOf(id)],
    });
}

test('the order is the same for scores that are scaled or shifted', async () => {
  const gate = await newStore().open({ database: ':memory:' });
  const property = fc.asyncProperty(
    ...[anyFeedback(TARGETS), scores, maybeQuery, pick(1e-9, 1 / 61, 3, 1e300), pick(0, -1000, 77)],
    async (events, base, asked, scale, shift) => {
      const rank = await rankerAfter(gate, events);
      const plain = await rank(base, asked);
      const moved = await rank(
        base.map((score) => scale * (score + shift)),
        asked,
      );
      // Targets whose scores tie may change places by a rounding error.
      const plainScoreOf = ({ item }) => plain.find((each) => each.item === item).score;
      expect(moved.map(plainScoreOf)).toEqual(plain.map(({ score }) => expect.closeTo(score, 7)));
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 150 });
});

test.each([{}, { prior: { alpha: 1, beta: 20 } }, { implicitWeight: 1.5 }])(
  'no implicit feedback lifts a thumbs-down above where it would stand unrated, under %j',
  async (policy) => {
    const gate = await newStore().open({ database: ':memory:', policy });
    const property = fc.asyncProperty(
      ...[
        anyFeedback(TARGETS.slice(1)),
        burstsOf(pick('t0'), implicit),
        scores,
        maybeQuery,
        query,
        fc.boolean(),
      ],
      async (others, clicks, base, votedQuery, anyQuery, isAsked) => {
        const vote = { targetId: 't0', signal: 'explicit_negative', query: votedQuery };
        const asked = isAsked ? (votedQuery ?? anyQuery) : undefined;
        const unrated = await (await rankerAfter(gate, others))(base, asked);
        const clicked = await (await rankerAfter(gate, [...others, vote, ...clicks]))(base, asked);
        const placeIn = (ranked) => ranked.findIndex(({ item }) => item === 't0');
        expect(placeIn(clicked)).toBeGreaterThanOrEqual(placeIn(unrated));
        expect(clicked[placeIn(clicked)].score).toBeLessThanOrEqual(base[0]);
      },
    );
    await fc.assert(property, { seed: 12, numRuns: 150 });
  },
);

test('nor does the most that the gate can admit, worded to be as like the query as can be', async () => {
  const store = newStore();
  const gate = await store.open({ database: ':memory:' });
  const asked = times(30, (index) => `w${index}`).join(' ');
  await gate.record({ ...CLICK, signal: 'explicit_negative', query: asked });
  for (let day = 0; day < 70; day++) {
    store.clock.advance(DAY);
    await gate.recordMany(times(20, (index) => ({ ...CLICK, query: `${asked} ${day}x${index}` })));
  }
  const [{ score }] = await gate.rank(['doc'], { profileId: 'bot', id: String, query: asked });
  expect(score).toBe(1);
});

test.each(ENGINES)(
  'ranking on %s reads no more of a key with ten times the feedback',
  async (engine) => {
    const inside = await openInside(newStore(engine));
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
      await inside.gate.recordMany([
        ...times(count, event('implicit_positive', { weight: 1e-4 })),
        ...times(count, event('correction')),
      ]);
      const answers = [];
      inside.intercept = (_, send) => (answers.push(send()), answers.at(-1));
      await inside.gate.rank([targetId], { profileId: 'bot', id: String, query: 'q10000' });
      inside.intercept = (_, send) => send();
      bytesRead.push(
        JSON.stringify(
          (await Promise.all(answers)).map(
            (answer) => answer.rows ?? answer.flat?.().filter((each) => !each?.command),
          ),
        ).length,
      );
    }
    expect(bytesRead[0]).toBeGreaterThan(2000);
    expect(bytesRead[1]).toBeLessThan(1.1 * bytesRead[0]);
  },
);
