import { GainTally } from '../../domain/upkeep/gain';
import { gainSentence } from '../../src/cli/gain-sentence';
import { seeded, times } from '../support/stores';

const CHANGED = { share: 0.1, changed: true, actorId: null, count: 1 };

function gainOf(counts) {
  const tally = new GainTally();
  for (const count of counts) tally.add({ ...CHANGED, ...count });
  return tally.gain();
}
const side = (heldOut, used, unused, more) => [
  { heldOut, isFirstUsed: true, count: used, ...more },
  { heldOut, isFirstUsed: false, count: unused, ...more },
];

/** Gives the gain after each of 20 days. `lift` is the truth, and actors differ as `rateOf` says. */
function readDaily(draw, { lift, actorOf, rateOf }) {
  const random = () => draw(2 ** 20) / 2 ** 20;
  const actors = times(400, () => ({ heldOut: random() < 0.1, rate: rateOf(random) }));
  const tally = new GainTally();
  return times(20, () => {
    for (let request = 0; request < 100; request++) {
      const number = Math.floor(actorOf(random) * actors.length);
      const { heldOut, rate } = actors[number];
      const isFirstUsed = random() < rate + (heldOut ? 0 : lift);
      tally.add({ ...CHANGED, actorId: `a${number}`, heldOut, isFirstUsed });
    }
    return tally.gain();
  });
}

const CROWDS = {
  'alike actors': { actorOf: (random) => random(), rateOf: () => 0.3 },
  'rare clicks': { actorOf: (random) => random(), rateOf: () => 0.02 },
  'a busy tenth who differ': {
    actorOf: (random) => random() / (random() < 0.8 ? 10 : 1),
    rateOf: (random) => (random() < 0.5 ? 0.05 : 0.65),
  },
};

test.each(Object.keys(CROWDS))('with %s and no gain, daily reading errs in under 5%', (name) => {
  const runs = times(100, (seed) => readDaily(seeded(seed + 1), { ...CROWDS[name], lift: 0 }));
  const wrong = runs.filter((days) => days.some(({ verdict }) => verdict !== 'unclear'));
  expect(wrong.length).toBeLessThan(5);
});

test.each([
  [0.25, 'helps'],
  [-0.25, 'harms'],
])('a true difference of %d is found, and is within the range', (lift, expected) => {
  for (let seed = 1; seed <= 10; seed++) {
    const { verdict, points } = readDaily(seeded(seed), { ...CROWDS['alike actors'], lift }).at(-1);
    expect(verdict).toBe(expected);
    expect(points.low).toBeLessThan(100 * lift);
    expect(points.high).toBeGreaterThan(100 * lift);
  }
});

test('unchanged requests scale the gain, and add no noise', () => {
  const changed = [...side(false, 540, 360), ...side(true, 30, 70)];
  const alone = gainOf(changed);
  const among = gainOf([...changed, ...side(true, 2900, 100, { changed: false })]);
  expect(alone.points.estimate).toBeCloseTo(30);
  expect(among).toMatchObject({ requests: 4000, changed: 1000, heldOut: 100, verdict: 'helps' });
  for (const name of ['estimate', 'low', 'high'])
    expect(among.points[name]).toBeCloseTo(alone.points[name] / 4);
});

test('a share that was changed as clicks became more common makes no gain', () => {
  const early = [
    ...side(false, 500, 4500, { share: 0.5 }),
    ...side(true, 500, 4500, { share: 0.5 }),
  ];
  const { points, verdict } = gainOf([
    ...early,
    ...side(false, 5400, 3600),
    ...side(true, 600, 400),
  ]);
  expect([points.estimate, verdict]).toEqual([expect.closeTo(0), 'unclear']);
});

test('a few actors give no verdict, however many requests they make', () => {
  const actors = times(12, (number) =>
    side(number < 3, number < 3 ? 0 : 1000, 1000, { actorId: `a${number}` }),
  );
  expect(gainOf(actors.flat())).toMatchObject({ actorsMissing: 7, verdict: 'unclear' });
});

test.each([
  [[], 'no request had a holdout'],
  [side(true, 5, 5, { changed: false }), 'in none of 10 requests'],
  [[...side(false, 50, 50), ...side(true, 1, 3)], 'from 6 more users'],
  [[...side(false, 50, 50), ...side(true, 5, 7)], 'more requests or a larger holdout'],
  [
    [...side(false, 540, 360), ...side(true, 30, 70)],
    'Feedback helps: the first result is used in 30.0 more of every 100 requests (95% range +',
  ],
  [
    [...side(false, 270, 630), ...side(true, 60, 40)],
    'Feedback harms: the first result is used in 30.0 fewer',
  ],
])('the sentence gives the verdict, or what is missing for one (%#)', (counts, words) => {
  expect(gainSentence(gainOf(counts))).toContain(words);
});
