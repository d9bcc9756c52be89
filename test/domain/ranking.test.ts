import { BLANK_STATE, withRow } from '../../domain/gate/key-state';
import { DEFAULT_POLICY as POLICY } from '../../domain/gate/policy';
import { liftOf } from '../../domain/gate/posterior';
import { NO_VOTES } from '../../domain/gate/signal';
import { questionOf } from '../../domain/question';
import { lessonsOf, rememberedSince, worthOf } from '../../domain/ranking/lessons';
import { likenesses } from '../../domain/ranking/likeness';
import { evidenceFor } from '../../domain/ranking/question-evidence';
import { moveEverywhere, moveToExplore, ranked, spreadOf } from '../../domain/ranking/rank';
import { near, START, times, WEEK } from '../support/stores';

// The expected values are worked out from the formulas in the manual.

const CAP = 1.5;
const MINUTE = 60_000;
const wordsOf = (query) => questionOf(query).words;
const closeTo = (values) => values.map((value) => expect.closeTo(value, 6));

const use = (query, weight = 0.1, more = {}) => ({
  ...{ weight, atMs: START, words: wordsOf(query), isAnonymous: false },
  ...more,
});
const vote = (query, signal, voterId = query) => ({ ...questionOf(query), signal, voterId });
const stateOf = (weights) =>
  weights.reduce((state, weight) => {
    const signal = weight > 0 ? 'implicit_positive' : 'implicit_negative';
    return withRow(
      state,
      { signal, kind: 'folded', weight: Math.abs(weight), atMs: START },
      POLICY,
    );
  }, BLANK_STATE);
const candidate = (admitted = [], latestVotes = [], full = {}) => ({
  evidence: stateOf(admitted.map(({ weight }) => weight)),
  ...{ admitted, latestVotes, fullVotes: [{ ...NO_VOTES, ...full }] },
});
const evidence = (query, ...candidates) =>
  evidenceFor(questionOf(query), candidates, START, POLICY);

test('the gap is that between the top ten, or between all if those tie', () => {
  expect(spreadOf([7, 1, 4])).toEqual(near({ deviation: Math.sqrt(6), gap: 3 }));
  expect(spreadOf([...times(10, (index) => 100 - 2 * index), 5, 0]).gap).toBeCloseTo(2, 9);
  expect(spreadOf([...times(10, 33), 20, 11]).gap).toBeCloseTo(2, 9);
  expect(spreadOf([5, 5])).toEqual({ deviation: 1, gap: 1 });
});

test('without a query, implicit mass counts half on each side', () => {
  const moveOf = (...weights) => moveEverywhere(stateOf(weights), { gap: 2 }, START, POLICY);
  expect(moveOf(0.4, -1)).toBeCloseTo(1.15 * 2 * Math.log(1.2 / 1.5), 9);
  expect(moveOf(0.3 + 1e-12, -0.3)).toBe(0);
});

test('exploring moves a score by the log odds of its draw against its mean', () => {
  const moveOf = (draw) => moveToExplore(draw, { mean: 0.25 }, { gap: 2 });
  expect([0.25, 0.75].map(moveOf)).toEqual(closeTo([0, 1.15 * 2 * Math.log(9)]));
  expect([0, 1].map(moveOf).filter(Number.isFinite)).toHaveLength(2);
});

test('no influence keeps a score, however far its move', () => {
  expect(ranked([{ baseScore: 2, move: Infinity }], 0)).toMatchObject([{ score: 2 }]);
});

test('a mean is compared with that of the prior, and rounding is no difference', () => {
  const policy = { prior: { alpha: 1, beta: 3 } };
  expect([0.5, 0.25 + 1e-12].map((mean) => liftOf(mean, policy))).toEqual([0.25, 0]);
});

test('a word weighs by how few stored queries have it, and less if it is short', () => {
  const [card, lost, my] = [Math.log(10 / 3), Math.log(10 / 2), 0.4 * Math.log(10)];
  const stored = ['card', 'lost card'].map(wordsOf);
  expect(likenesses(wordsOf('my card'), stored, ['my', 'lost'].map(wordsOf))).toEqual(
    closeTo(
      [card / Math.sqrt(card), card / Math.sqrt(card + lost), my / Math.sqrt(my), 0].map(
        (shared) => shared / Math.sqrt(card + my),
      ),
    ),
  );
});

test('events are remembered for eight half-lives', () => {
  expect([START, WEEK].map((nowMs) => rememberedSince(nowMs, POLICY))).toEqual([
    START - 8 * WEEK,
    0,
  ]);
});

describe('events with one wording', () => {
  const anonymous = (weight, agoMs) =>
    use('card', weight, { isAnonymous: true, atMs: START - agoMs });
  const lessonOf = (...events) => lessonsOf(events, START, { halfLifeMs: 1e18 })[0];

  test('count as the fourth root of their number', () => {
    expect(worthOf(lessonOf(...times(16, use('card'))))).toBeCloseTo(0.2, 9);
  });

  test.each([
    ['a quick repeat from nobody', [anonymous(0.1, 0), anonymous(0.1, 9 * MINUTE)], 0.11],
    ['one after ten minutes', [anonymous(0.1, 0), anonymous(0.1, 10 * MINUTE)], 0.2],
    ['one on the other side', [anonymous(0.1, 0), anonymous(-0.1, 0)], 0.2],
    ['one beside a named event', [use('card'), anonymous(0.1, 0)], 0.2],
  ])('with %s', (_, events, total) => {
    expect(lessonOf(...events).total).toBeCloseTo(total, 9);
  });

  test.each([0, Infinity])('teach nothing at a weight of %d', (weight) => {
    expect(lessonOf(use('card', weight))).toBeUndefined();
  });
});

describe('the evidence for a question', () => {
  test("is each candidate's own", () => {
    const candidates = [[use('parcel')], [use('card'), use('refund')], [use('card', -0.3)]];
    expect(evidence('card', ...candidates.map((uses) => candidate(uses)))).toEqual(
      closeTo([0, 0.1 / CAP, -0.3 / CAP]),
    );
  });

  test('counts negatives for less where they outnumber the positives', () => {
    const ignored = candidate(times(7, (index) => use(`error${index}`, -0.1)));
    expect(evidence('error0', ignored, candidate([use('error0')]))).toEqual(
      closeTo([(-0.1 * 6) / 12 / CAP, 0.1 / CAP]),
    );
  });

  test('of the others does not depend on clicks on a target that is voted down', () => {
    const other = candidate([use('lost card'), use('card', -0.1), use('new card', -0.1)]);
    const down = (uses) => candidate(uses, [], { explicit_negative: 1 });
    const clicks = times(9, (index) => use(`lost error${index}`));
    expect(evidence('lost', down(clicks), other)[1]).toBe(evidence('lost', down([]), other)[1]);
    expect(evidence('lost', down(clicks), other)[1]).toBe(evidence('lost', other)[0]);
  });

  test('counts a vote for the very same query once, and one for a like query by its likeness', () => {
    const same = candidate([], [vote('lost card', 'correction')], { correction: 1 });
    expect(evidence('lost card', same)).toEqual(closeTo([-2 / CAP]));
    const [likeness] = likenesses(wordsOf('lost card abroad'), [wordsOf('lost card')], []);
    expect(evidence('lost card abroad', candidate([], [vote('lost card', 'correction')]))).toEqual(
      closeTo([(-2 * likeness ** 10) / CAP]),
    );
  });

  test("counts each voter's most similar vote, and the latest of equals", () => {
    const votes = [
      vote('card lost', 'explicit_positive', 'a'),
      vote('card card lost', 'correction', 'a'),
      vote('card', 'correction', 'a'),
    ];
    expect(evidence('lost card', candidate([], votes))).toEqual(closeTo([1]));
  });

  test.each([
    ['down', ['explicit_negative'], 0.1, 0],
    ['down', ['explicit_negative'], -0.6, -0.5],
    ['up', ['explicit_positive'], 0.1, 0.1],
    ['up and down', ['explicit_positive', 'explicit_negative'], 0.1, 0.1],
  ])(
    'on a wording that was voted %s (%j), takes a weight of %d as %d',
    (_, signals, weight, counted) => {
      const votes = signals.map((signal) => vote('card', signal, signal));
      expect(evidence('card', candidate([use('card', weight)], votes))).toEqual(
        closeTo([counted / CAP]),
      );
    },
  );

  test('leaves nothing of an unlike wording, also on a key with more than the cap', () => {
    expect(evidence('card', candidate([use('parcel', 3)]))).toEqual([0]);
  });
});
