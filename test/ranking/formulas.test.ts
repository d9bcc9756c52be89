import { featuresFrom } from '../../domain/ranking/features';
import { featuresIn as storedIn } from '../../domain/ranking/stored-features';
import { weigh } from '../../domain/ranking/weigh';
import { costOf, Scale } from '../../domain/ranking/scale';
import { crowd, DOWN, inMemory, on, OPTIONS, SKIP, UP, USE } from '../support/ranking';
import { DAY, near, START, times, WEEK } from '../support/stores';

// The expected values are worked out from the formulas in docs/ranking.md.

const { log, log2, sqrt } = Math;
const [ASKED, SIMILAR] = ['alpha bravo', 'alpha delta'];
const MINUTE = 60_000;

const NONE = featuresFrom(() => 0);
const asStored = (features) =>
  featuresFrom(({ name }) => Math.round(64 * (features[name] ?? 0)) / 64 + 0);
const featuresIn = ({ features }) => storedIn(features)[0];

async function featuresAfter(events, query, policy = undefined) {
  const { gate, entryOf } = await inMemory({ policy });
  await gate.recordMany(events);
  return featuresIn(await entryOf('t1', query));
}

const event = (signal, query, more) => on('t1', signal, { query, ...more });
const people = (count, signal, query, more) =>
  crowd(count, event(signal, query, more), `${signal} ${query}`);
const usesOf = (same, similar = same) => ({
  uses: log(1 + same),
  similarUses: log(1 + similar / 0.2),
});
const negativesOf = (same) => ({
  negatives: -log(1 + same / 3),
  similarNegatives: -log(1 + same / 0.5),
});
const votesOf = (up, down) => ({
  [Math.abs(up - down) < 3 ? 'unconfirmedVotes' : 'votes']: log2((1 + up) / (1 + down)),
  similarVotes: log((0.1 + up) / (0.1 + down)),
  generalVotes: log((10 + up) / (10 + down)),
});

// One of the ten questions that count, eight of them unseen, has the shared word.
const SHARED = (1 - 1 / 10) ** 3;
const LIKENESS = SHARED / (SHARED + 1);

test.each([
  ['nothing', [], {}],
  ['uses', people(4, USE, ASKED), usesOf(4)],
  ['negatives', people(6, SKIP, ASKED), negativesOf(6)],
  ['a heavy use', people(1, USE, ASKED, { weight: 0.5 }), usesOf(5)],
  ['uses on a similar question', people(2, USE, SIMILAR), usesOf(0, 2 * LIKENESS ** 3)],
  ['more than three of those', people(9, USE, SIMILAR), usesOf(0, 3 * LIKENESS ** 3)],
  ['a heavy one', people(2, USE, SIMILAR, { weight: 0.5 }), usesOf(0, 3 * LIKENESS ** 3)],
  ['more uses than the gate admits', people(100, USE, ASKED), usesOf(100)],
  ['more than the budget has room for', people(300, USE, ASKED), usesOf(128)],
  ['uses on another question', people(9, USE, 'other'), {}],
  ['negatives on another question', people(9, SKIP, 'other', { at: START - WEEK }), {}],
  ['uses of half a year ago', people(8, USE, ASKED, { at: START - 26 * WEEK }), usesOf(7)],
  ['uses of a year ago', people(15, USE, ASKED, { at: START - 52 * WEEK }), {}],
  [
    'events with no query',
    [...people(9, USE), ...people(3, SKIP), ...people(2, USE, 'other')],
    { generalUses: log((15 + 9) / (15 + 3)) },
  ],
  [
    'uses with no query, beside older ones with a query',
    [...people(6, USE, 'other', { at: START - WEEK }), ...people(6, USE)],
    { generalUses: log((15 + 6) / 15) },
  ],
  [
    "one voter's vote on a similar question, behind 15 later ones",
    [SIMILAR, ...times(15, (n) => `w${n}`)].map((query) => event(UP, query, { actorId: 'a' })),
    { similarVotes: log(1 + 10 / 8) },
  ],
  [
    "one voter's vote on a similar question, behind 16 later ones",
    [SIMILAR, ...times(16, (n) => `w${n}`)].map((query) => event(UP, query, { actorId: 'a' })),
    {},
  ],
  [
    "one voter's vote on this question, behind 15 later ones and a similar one",
    [ASKED, ...times(15, (n) => `w${n}`), SIMILAR].map((query) =>
      event(UP, query, { actorId: 'a' }),
    ),
    votesOf(1, 0),
  ],
  [
    "one actor's uses, week after week",
    times(6, (week) => event(USE, ASKED, { actorId: 'a', at: START - (5 - week) * WEEK })),
    usesOf(3),
  ],
  [
    'five negatives in a row, which end the uses before them',
    [...people(9, USE, ASKED), ...people(5, SKIP, ASKED)],
    negativesOf(5),
  ],
  [
    'anonymous uses, of which three are ten minutes apart',
    [25, 20, 19, 10, 9, 0].map((age) => event(USE, ASKED, { at: START - age * MINUTE })),
    usesOf(3),
  ],
  ['votes', [...people(3, UP, ASKED), ...people(1, DOWN, ASKED)], votesOf(3, 1)],
  ['confirmed votes', [...people(1, UP, ASKED), ...people(4, DOWN, ASKED)], votesOf(1, 4)],
  ['a correction', people(1, 'correction', ASKED), votesOf(0, 2 / 1.5)],
  ['votes with no query', people(5, DOWN), { generalVotes: log(10 / 15) }],
  ['votes on a similar question', people(2, UP, SIMILAR), { similarVotes: log(1 + 20 / 8) }],
  [
    "one voter's votes for the question and for none",
    [event(UP, ASKED, { actorId: 'a' }), event(DOWN, undefined, { actorId: 'a' })],
    votesOf(1, 0),
  ],
  [
    "one voter's votes for a similar question and for none",
    [event(UP, SIMILAR, { actorId: 'a' }), event(DOWN, undefined, { actorId: 'a' })],
    { generalVotes: log(10 / 11) },
  ],
  ...[
    [USE, DOWN, votesOf(0, 1)],
    [SKIP, UP, votesOf(1, 0)],
    [USE, UP, { ...votesOf(1, 0), ...usesOf(2) }],
    [SKIP, DOWN, { ...votesOf(0, 1), ...negativesOf(2) }],
  ].map(([implicit, vote, expected]) => [
    `anonymous ${implicit} and an ${vote}`,
    [
      event(implicit, ASKED, { at: START - 60 * MINUTE }),
      event(implicit, ASKED),
      event(vote, ASKED),
    ],
    expected,
  ]),
])('the features after %s', async (_, events, expected) => {
  expect(await featuresAfter(events, ASKED)).toEqual(asStored(expected));
});

test('without a query, all uses and all votes are general', async () => {
  const events = [...people(5, USE, ASKED), ...people(2, UP, ASKED), ...people(1, UP)];
  expect(await featuresAfter(events, undefined)).toEqual(
    asStored({ generalUses: log(20 / 15), generalVotes: log(13 / 10) }),
  );
});

test('with actorShare 1, one actor counts without limit', async () => {
  const events = times(20, (day) =>
    event(USE, ASKED, { actorId: 'a', at: START - (19 - day) * DAY }),
  );
  const uses = times(20, (day) => 1 - (day / 364) ** 3).reduce((a, b) => a + b);
  expect(await featuresAfter(events, ASKED, { actorShare: 1 })).toEqual(asStored(usesOf(uses)));
});

test('anonymous uses in requests all count, and a vote on an answer is shared', async () => {
  const { gate, rank, show } = await inMemory();
  for (const requestId of ['a', 'b']) {
    await show(ASKED, { requestId });
    await gate.used({ requestId, targetIds: ['t1'] });
  }
  await gate.vote({ requestId: 'a', signal: UP });
  expect(featuresIn((await rank(ASKED))[0])).toEqual(
    asStored({ ...usesOf(2), answerVotes: log((0.3 + 1 / 5) / 0.3) }),
  );
});

const leadOf = (gaps) => (sqrt(1 + gaps) - 1) / 2;

test("the retriever's features follow its places and gaps", async () => {
  const { gate } = await inMemory();
  const hits = [8, 20, 10, 10, 6].map((score, index) => ({ id: `t${index}`, score }));
  // The widest gap is left out of the usual one, which is then 2.
  expect((await gate.rank(hits, OPTIONS)).map(featuresIn)).toEqual(
    [
      {},
      { place: -log(2), score: -leadOf(5) },
      { place: -log(2), score: -leadOf(5) },
      { place: -log(4), score: -leadOf(5) - leadOf(1) },
      { place: -log(5), score: -leadOf(5) - 2 * leadOf(1) },
    ].map(asStored),
  );
});

describe('points and scores', () => {
  const weights = { place: 1.1, score: 0.5 };
  const lead = 1.1 * log(2) + 0.5 * leadOf(1);
  const moves = (scores, ...asked) => {
    const scale = new Scale(scores, weights);
    return asked.map(([score, points]) => {
      const level = scale.levelOf(score);
      return scale.moveTo(level, level.height + scale.rise(level, points));
    });
  };
  const about = (...numbers) => numbers.map((number) => expect.closeTo(number, 9));

  test('a place costs its logarithm, and a gap for each place above', () => {
    expect([1, 2, 5].map((place) => costOf(place, weights))).toEqual(
      about(0, lead, 1.1 * log(5) + 2 * leadOf(1)),
    );
  });

  test('the lead of the first place is worth the usual gap', () => {
    const toLast = costOf(4, weights);
    expect(
      moves(
        [40, 30, 20, 10],
        [30, lead],
        [30, lead / 4],
        [30, 3 * lead],
        [10, toLast],
        [10, -lead],
      ),
    ).toEqual(about(10, 2.5, 30, 30, -10));
  });

  test('a narrow gap between scores is crossed evenly', () => {
    const gap = 1.1 * log(2) + 0.5 * leadOf(1 / 5.5);
    expect(moves([41, 40, 30, 10], [40, gap / 4], [40, 0.75 * gap])).toEqual(about(0.25, 0.75));
  });

  test('a score that lands in a wide gap stays near the closer end', () => {
    const gap = 1.1 * log(2) + 0.5 * leadOf(30);
    expect(moves([33, 3, 2, 1], [3, 0.4 * gap], [3, 0.6 * gap])).toEqual(
      about((0.4 * gap) / lead, 30 - (0.4 * gap) / lead),
    );
  });

  test.each([
    [100, 100],
    [1e6, 1000],
  ])('an outlier %d gaps away is as far as %d leads', (gaps, leads) => {
    const gap = 1.1 * log(2) + 0.5 * leadOf(40) + leads * lead;
    expect(moves([3 + gaps, 3, 2, 1], [3, gap])[0]).toBeCloseTo(gaps, 6);
  });

  test('the usual gap is that of the ten best, of the only two, or else 1', () => {
    const perLead = (scores) => new Scale(scores, weights).usualGap;
    const tenAndMore = [...times(10, (index) => -2 * index), -100, -200];
    expect([tenAndMore, [7, 4], [5, 5]].map(perLead)).toEqual(about(2, 3, 1));
  });
});

test.each([
  ['features are added', { uses: 1, negatives: -0.5 }, 1.5, 0, { uses: 2, negatives: -0.5 }],
  ['clicks are cut to one vote', { uses: 4, negatives: -2 }, 3, 0, { uses: 4, negatives: -1 }],
  ['votes are not cut', { uses: 1, votes: 2 }, 2, 6, { uses: 2, votes: 6 }],
  ['unconfirmed votes are given as votes', { unconfirmedVotes: -1 }, 0, -2, { votes: -2 }],
])('weighing: %s', (_, features, clicked, voted, parts) => {
  const weights = { ...NONE, uses: 2, negatives: 1, votes: 3, unconfirmedVotes: 2 };
  expect(weigh({ ...NONE, ...features }, weights)).toEqual({
    ...near({ clicked, voted }),
    parts: near(parts),
  });
});
