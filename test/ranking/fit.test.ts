import { DEFAULT_POLICY } from '../../domain/gate/policy';
import { featuresFrom } from '../../domain/ranking/features';
import { featuresText, PINNED_FEATURES } from '../../domain/ranking/stored-features';
import { costOf } from '../../domain/ranking/scale';
import { IN_REQUEST } from '../../domain/memory/voice';
import { checkpointOf, newExamples } from '../../domain/trust/example';
import { fit } from '../../domain/trust/fit';
import { fitTrust, START_TRUST } from '../../domain/trust/trust';
import { trustReport } from '../../domain/trust/trust-report';
import { near, seeded, times } from '../support/stores';

const { abs, exp, log, sqrt } = Math;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const noPause = async () => {};
const HOUR = 3_600_000;

describe('the fit', () => {
  const below = seeded(3);
  const lists = times(40, () => {
    const rows = times(4, () => times(3, () => below(9) / 4 - 1));
    const best = rows.indexOf(rows.toSorted((a, b) => b[0] - b[2] - (a[0] - a[2]))[0]);
    return { rows, chosen: rows.map((_, row) => (row === best ? 0.8 : below(2) / 10)) };
  });
  const priorsWith = (least) => [0.5, 1, 0.2].map((start) => ({ start, spread: 2 * start, least }));

  /** The negative log of the posterior, as a textbook has it. */
  function lossAt(weights, priors) {
    const ofLists = lists.map(({ rows, chosen }) => {
      const odds = rows.map((row) => exp(sum(row.map((value, i) => value * weights[i]))));
      return -sum(chosen.map((part, row) => part * log(odds[row] / sum(odds))));
    });
    const ofPriors = priors.map(({ start, spread }, i) => ((weights[i] - start) / spread) ** 2 / 2);
    return sum([...ofLists, ...ofPriors]);
  }
  const nudged = (weights, index, by) => weights.with(index, weights[index] + by);
  const choiceOf = ({ rows, chosen }) => ({
    rows: Float64Array.from(rows.flat()),
    chosen: Float64Array.from(chosen),
  });

  test.each([-Infinity, 0])('finds the most probable weights of at least %d', async (least) => {
    const [priors, pause] = [priorsWith(least), jest.fn(noPause)];
    const weights = (await fit(lists.map(choiceOf), priors, pause)).map(({ weight }) => weight);
    expect(weights[2]).toEqual(least === 0 ? 0 : expect.closeTo(-0.75, 0));
    for (const index of [0, 1, 2])
      for (const by of [-0.002, 0.002].filter((by) => weights[index] + by >= least))
        expect(lossAt(nudged(weights, index, by), priors)).toBeGreaterThan(lossAt(weights, priors));
    expect(pause.mock.calls.length).toBeLessThan(6);
  });

  test('takes its standard errors from the curvature of the loss', async () => {
    const priors = priorsWith(-Infinity);
    const estimates = await fit(lists.map(choiceOf), priors, noPause);
    const weights = estimates.map(({ weight }) => weight);
    const h = 0.001;
    const at = (i, a, j, b) => lossAt(nudged(nudged(weights, i, a), j, b), priors);
    const curvature = (i, j) =>
      (at(i, h, j, h) - at(i, h, j, -h) - at(i, -h, j, h) + at(i, -h, j, -h)) / (4 * h * h);
    const cofactor = (i, j) => {
      const [a, b, c, d] = [i + 1, i + 2, j + 1, j + 2].map((index) => index % 3);
      return curvature(a, c) * curvature(b, d) - curvature(a, d) * curvature(b, c);
    };
    const determinant = sum(times(3, (j) => curvature(0, j) * cofactor(0, j)));
    expect(estimates.map(({ error }) => error)).toEqual(
      times(3, (i) => expect.closeTo(sqrt(cofactor(i, i) / determinant), 5)),
    );
  });

  test("finds them from a start at which Newton's step goes much too far", async () => {
    const evenly = choiceOf({ rows: [[1], [0]], chosen: [50, 50] });
    const [{ weight }] = await fit([evenly], [{ start: 6, spread: 10, least: -Infinity }], noPause);
    expect(abs(weight)).toBeLessThan(0.01);
  });

  test('takes features whose exponentials would overflow', async () => {
    const huge = choiceOf({ rows: [[1000], [0]], chosen: [0, 1] });
    const [estimate] = await fit([huge], [{ start: 1, spread: 1, least: 0 }], noPause);
    expect(estimate).toEqual({ weight: 0, error: expect.closeTo(1 / 500, 6) });
  });
});

describe('trust', () => {
  const NONE = featuresFrom(() => 0);
  const textOf = (features) => featuresText({ ...NONE, ...features });
  /** Two targets, of which the second has this feature. Those in the bits of `used` were used. */
  const example = (feature, used, more) => ({
    features: textOf({}) + textOf({ place: -log(2), [feature]: 1 }),
    ...{ used, skipped: 0, hour: 0, voice: 7, ...more },
  });
  const weightsOf = async (examples, actorShare = 0.2) =>
    (await fitTrust(examples, { ...DEFAULT_POLICY, actorShare }, noPause)).weights;
  const proofs = (count, more) => times(count, (index) => example('uses', 0b10, more?.(index)));

  test('starts at the weights that the manual gives', () => {
    const fullCap = 0.2 * log(16) + 1.05 * log(76) + 1.5 * log(2);
    expect(START_TRUST.weights).toEqual(
      near({
        ...{ place: 1.1, score: 0.5, uses: 0.2, negatives: 0.05, similarUses: 1.05 },
        ...{ similarNegatives: 0.25, generalUses: 1.5, similarVotes: 0.5, answerVotes: 0.2 },
        ...{ wordingUses: 0.3, wordingNegatives: 0.05, unconfirmedVotes: 3 },
        votes: fullCap,
        generalVotes: costOf(6.5, START_TRUST.weights) / log(21),
      }),
    );
  });

  test('is the start if no example can be read', async () => {
    const damaged = [
      example('uses', 0),
      example('uses', 0b100),
      { ...example('uses', 1), features: 'x' },
    ];
    expect(await fitTrust(damaged, DEFAULT_POLICY, noPause)).toBe(START_TRUST);
  });

  const others = (count) =>
    times(count, (index) => example('negatives', 0b01, { voice: 100 + index }));
  test.each([
    ['one of 40 actors', 50, () => ({}), others(39)],
    ['one of five actors', 400, () => ({}), others(4)],
    ['an hour with no actor', 200, () => ({ voice: IN_REQUEST }), []],
  ])('counts %s as %d requests, unless actorShare is 1', async (_, most, more, rest) => {
    const after = (count, actorShare) => weightsOf([...proofs(count, more), ...rest], actorShare);
    const asMost = await after(most);
    expect(await after(2 * most)).toEqual(near(asMost));
    expect((await after(most / 2)).uses).toBeLessThan(asMost.uses - 0.1);
    expect((await after(2 * most, 1)).uses).toBeGreaterThan(asMost.uses + 0.1);
  });

  test('reads the features that schema version 3 stored, which have no mark', async () => {
    const unmarked = proofs(40).map((each) => ({
      ...each,
      features: each.features.replace(/p(.{22}).{6}/g, '$1'),
    }));
    expect(unmarked[0].features).toHaveLength(44);
    expect(await weightsOf(unmarked)).toEqual(await weightsOf(proofs(40)));
  });

  test('takes the real positions of a later page', async () => {
    const later = (more) => times(40, { ...example('uses', 0b10), ...more });
    const asOneList = later({
      used: 0b10 << 10,
      features: PINNED_FEATURES.repeat(10) + example('uses').features,
    });
    expect(await weightsOf(later({ skipped: 10 }))).toEqual(await weightsOf(asOneList));
    expect(await weightsOf(later({ skipped: 10 }))).not.toEqual(await weightsOf(later()));
  });

  test('learns nothing from a pinned place', async () => {
    const behindPin = (used) =>
      times(40, { ...example('uses', used), features: PINNED_FEATURES + example('uses').features });
    expect(await fitTrust(behindPin(0b001), DEFAULT_POLICY, noPause)).toBe(START_TRUST);
    expect(await weightsOf(behindPin(0b101))).toEqual(await weightsOf(behindPin(0b100)));
    expect((await weightsOf(behindPin(0b100))).uses).toBeGreaterThan(1);
  });

  test.each([
    ['actors', (index) => ({ voice: 2 + (index % 8) })],
    ['hours', (index) => ({ voice: IN_REQUEST, hour: index % 2 })],
  ])('counts the requests of different %s in full', async (_, more) => {
    expect(await weightsOf(proofs(400, more))).toEqual(await weightsOf(proofs(400, more), 1));
  });

  test('counts a request once, however many of its targets were used', async () => {
    const both = times(20, example('uses', 0b11));
    const each = times(20, (index) => example('uses', 1 + (index % 2)));
    expect(await weightsOf(both)).toEqual(near(await weightsOf(each)));
  });

  test('lets feedback gain on the retriever only as far as is proven', async () => {
    const weights = await weightsOf(proofs(40));
    const part = costOf(2, weights) / costOf(2, START_TRUST.weights);
    expect(part).toBeLessThan(0.5);
    expect(weights.uses).toBeGreaterThan(1);
    // Nothing is known of these two. One falls with the retriever, and the other by its prior's spread.
    expect(weights).toMatchObject(
      near({ negatives: 0.05 * part, similarUses: 1.05 - 0.7, place: 0.25 }),
    );
  });

  test('drops feedback that proves wrong, and still lets a vote cost first place', async () => {
    const wrong = ['uses', 'similarUses', 'wordingUses', 'generalUses'].flatMap((name) =>
      times(100, { ...example(name, 0b10), features: textOf({ [name]: 2 }) + textOf({}) }),
    );
    const weights = await weightsOf(wrong, 1);
    expect(weights).toMatchObject({ uses: 0, similarUses: 0, generalUses: 0 });
    expect(weights.votes).toBeCloseTo(1.5 * costOf(2, weights), 9);
  });

  test('is reported as what one of each kind of feedback is worth', () => {
    const weights = { ...START_TRUST.weights, place: 2.2, score: 1 };
    const lead = costOf(2, weights);
    const generalVote = weights.generalVotes * log(1.1);
    const points = {
      use: 0.2 * log(2) + 1.05 * log(6),
      negative: 0.05 * log(4 / 3) + 0.25 * log(3),
      unconfirmedVote: 3 + 0.5 * log(11) + generalVote,
      vote: weights.votes + 0.5 * log(11) + generalVote,
      answerVote: 0.2 * log(0.5 / 0.3),
      generalUse: 1.5 * log(16 / 15),
      generalVote,
    };
    expect(
      trustReport({ requests: 9, weights, actors: 7, isPersonal: false, policy: DEFAULT_POLICY }),
    ).toEqual({
      ...{ requests: 9, actors: 7, isPersonal: false, weights, retriever: expect.closeTo(2, 9) },
      worth: near(
        Object.fromEntries(Object.entries(points).map(([name, each]) => [name, each / lead])),
      ),
    });
  });
});

describe('the sample', () => {
  const request = (more) => ({
    ...{ namespace: 'n', profileId: 'p', requestId: 'r', rowId: 1, atMs: 5 * HOUR, features: 'f' },
    skipped: 0,
    serves: [{ position: 1 }, { position: 2, click: 'used' }],
    ...more,
  });
  const numbersOf = (requests, state, actors = 64) =>
    newExamples(
      requests,
      { get: () => state },
      { get: () => times(actors, (voice) => ({ atMs: 0, voice })) },
    ).map(({ number }) => number);

  test('is fitted after each request, then each 10th, then each 100th', () => {
    const latest = [0, 49, 50, 59, 127, 499, 500, 599, 2345];
    expect(latest.map((latestNumber) => checkpointOf({ latestNumber }))).toEqual([
      0, 49, 50, 50, 120, 490, 500, 500, 2300,
    ]);
  });

  test('takes only requests with a profile, features and a use among the first 20', () => {
    const usedAt = (position, how) => request({ serves: [{ position, ...how }] });
    const requests = [
      request({ profileId: undefined }),
      request({ features: undefined }),
      usedAt(21, { click: 'used' }),
      usedAt(3, { click: 'passedOver', grade: 'ignored' }),
      usedAt(20, { grade: 'used' }),
      request({ profileId: 'q' }),
      request(),
    ];
    expect(
      newExamples(requests, { get: () => ({ latestNumber: 7, voices: [] }) }, new Map()),
    ).toMatchObject([
      { profileId: 'p', number: 8, used: 2 ** 19, voice: IN_REQUEST },
      { profileId: 'q', number: 8, used: 0b10 },
      { profileId: 'p', number: 9 },
    ]);
  });

  test('takes 20 requests an hour once it is full', () => {
    const [three, voices] = [times(3, request()), times(20, IN_REQUEST)];
    expect(numbersOf(three, { latestNumber: 1998, voices })).toEqual([1999, 2000]);
    expect(numbersOf(three, { latestNumber: 2000, voices })).toEqual([]);
    expect(numbersOf(three, { latestNumber: 2000, voices: voices.slice(1) })).toEqual([2001]);
  });

  test.each([
    [1, 20],
    [5, 4],
    [64, 1],
    [0, 1],
  ])('gives one of %d actors %d of those', (actors, most) => {
    const requests = times(30, request({ actorId: 'a' }));
    expect(numbersOf(requests, { latestNumber: 2000, voices: [] }, actors)).toHaveLength(most);
  });
});
