import { countsAsDemand, isHeld } from '../../domain/gate/admission';
import { Demand } from '../../domain/gate/demand';
import {
  BLANK_STATE,
  countsByKind,
  erased,
  rowCountOf,
  withRow,
} from '../../domain/gate/key-state';
import { MassAccumulator } from '../../domain/gate/mass-accumulator';
import { DEFAULT_POLICY as POLICY } from '../../domain/gate/policy';
import { SidedMass } from '../../domain/gate/sided-mass';
import { DAY, near, START, WEEK } from '../support/stores';

const sides = (positive, negative = 0) => ({ positive, negative });
const ROW = { signal: 'implicit_positive', kind: 'folded', weight: 0.1, atMs: START };

test("an actor's share applies only to implicit events that may fold", () => {
  const events = [{}, { mode: 'forcedZero' }, { signal: 'correction' }, { actorId: undefined }];
  expect(events.map((more) => isHeld({ ...ROW, mode: 'nominal', actorId: 'a', ...more }))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test.each([
  ['folded', 0.2, START, true],
  ['clamped', undefined, START, true],
  ['clamped', 0.1, START, true],
  ['clamped', 0.2, START, false],
  ['clamped', 0.2, START + WEEK, true],
])('a %s event whose actor held %s, at %d, has a say: %s', (kind, mass, atMs, expected) => {
  const held = mass && new MassAccumulator(mass, START);
  const state = withRow(BLANK_STATE, ROW, POLICY);
  expect(countsAsDemand({ kind }, { ...ROW, atMs }, state, held, POLICY)).toBe(expected);
});

test('a side is contested once the other has asked for anything', () => {
  const contested = (demand) => ['positive', 'negative'].map((side) => demand.isContested(side));
  expect(contested(Demand.NONE)).toEqual([false, false]);
  expect(contested(new Demand(START, sides(1), sides(0)))).toEqual([false, true]);
  expect(contested(new Demand(START, sides(0), sides(0, 1)))).toEqual([true, false]);
});

test('the sides divide the cap only once they ask for more than it', () => {
  const shareAt = (negative) =>
    new Demand(START, sides(1, negative), sides(0)).shareOf('positive', POLICY);
  expect([0.5, 1].map(shareAt)).toEqual([1, 0.5]);
});

test.each([
  [4 * WEEK, DAY],
  [7000, 1000],
])('under a half-life of %d ms, a day has %d', (halfLifeMs, dayMs) => {
  const startAfter = (ms) =>
    Demand.NONE.with('positive', 1, START + ms, { ...POLICY, halfLifeMs }).dayStartMs;
  expect([dayMs - 1, dayMs].map(startAfter)).toEqual([START, START + dayMs]);
});

test.each([
  ['today', 0, 0.6, 0.3],
  ['the day before', DAY, 0.9, 0],
  ['a half-life before that', DAY + WEEK, 1, 0.1],
])('erasing an event of %s takes out the most that it added', (_, agoMs, today, earlier) => {
  const demand = new Demand(START, sides(1, 1), sides(0.3, 1));
  expect(demand.without('positive', 0.4, START - agoMs, POLICY)).toMatchObject({
    today: near(sides(today, 1)),
    earlier: near(sides(earlier, 1)),
  });
});

test("a late event adds to today's demand only what is left of it", () => {
  const state = [ROW, { ...ROW, atMs: START - WEEK }].reduce(
    (sum, row) => withRow(sum, row, POLICY),
    BLANK_STATE,
  );
  expect(state.demand.today).toEqual(near(sides(0.15)));
});

test("a row that was past its actor's share is no demand, when it comes or when it goes", () => {
  const clamped = { ...ROW, kind: 'clamped', reason: 'actorShare' };
  const state = withRow(withRow(BLANK_STATE, ROW, POLICY), clamped, POLICY);
  const { demand, removals } = erased({ state, remainder: SidedMass.EMPTY }, clamped, POLICY).state;
  expect([state.demand.today, demand.today, removals]).toEqual([sides(0.1), sides(0.1), 1]);
});

test('every row is counted, under its kind', () => {
  const counts = { folded: 1, cap: 2, actorShare: 4, sideShare: 8, forcedZero: 16, superseded: 32 };
  expect([countsByKind(counts).clamped, rowCountOf(counts)]).toEqual([14, 63]);
});
