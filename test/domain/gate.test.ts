import fc from 'fast-check';
import { posteriorOf } from '../../domain/feedback/posterior';
import { isRepeatable } from '../../domain/feedback/write-calls';
import { FoldGateError, quoted } from '../../domain/fold-gate-error';
import { fold } from '../../domain/gate/fold';
import { gateDecision } from '../../domain/gate/gate-decision';
import { distinctKeys } from '../../domain/gate/key';
import { BLANK_STATE } from '../../domain/gate/key-state';
import { decayedMass, MassAccumulator } from '../../domain/gate/mass-accumulator';
import { DEFAULT_POLICY, newPolicy } from '../../domain/gate/policy';
import { adjustedScore } from '../../domain/ranking/rank';
import { servesNotFound } from '../../domain/serves/serving';
import { segmentsOf } from '../../domain/upkeep/span';

const WEEK = DEFAULT_POLICY.halfLifeMs;
const NOTHING_KNOWN = {
  states: new Map(),
  ids: new Map(),
  claims: new Set(),
  votes: new Map(),
  retainedFromMs: 0,
};

const event = (signal, atMs, extra = {}) => ({
  namespace: 'n',
  profileId: 'p',
  targetId: 't',
  signal,
  mode: 'nominal',
  weight: 0.1,
  atMs,
  ...extra,
});
const given = (events, known = {}) =>
  fold(
    events.map((each) => ({ keyId: 1, event: each })),
    { ...NOTHING_KNOWN, ...known },
    DEFAULT_POLICY,
  );

test('mass halves in a half-life, and never grows', () => {
  expect([0, WEEK, 2 * WEEK, -WEEK].map((elapsedMs) => decayedMass(1, elapsedMs, WEEK))).toEqual([
    1, 0.5, 0.25, 1,
  ]);
});

test('an accumulator keeps its clock for a late weight, and never goes below nothing', () => {
  const accumulator = new MassAccumulator(1, WEEK);
  expect(accumulator.plus(1, 0, DEFAULT_POLICY)).toEqual(new MassAccumulator(1.5, WEEK));
  expect(accumulator.plus(1, 2 * WEEK, DEFAULT_POLICY)).toEqual(new MassAccumulator(1.5, 2 * WEEK));
  expect(accumulator.plus(-2, WEEK, DEFAULT_POLICY).mass).toBe(0);
  expect(
    [
      [0, 0],
      [1, 0],
      [0, 1],
    ].map((parts) => new MassAccumulator(...parts).isEmpty),
  ).toEqual([true, false, false]);
});

test('the gate admits up to the cap and its tolerance, and no further', () => {
  expect(gateDecision(1e-9, 1.5)).toEqual({ kind: 'folded', effectiveWeight: 1.5 });
  expect(gateDecision(2e-9, 1.5)).toEqual({ kind: 'clamped', effectiveWeight: 0 });
  expect(gateDecision(2, 1, 3).kind).toBe('folded');
});

test('the fold leaves what it was given unchanged', () => {
  const known = { states: new Map([[1, BLANK_STATE]]), ids: new Map(), votes: new Map() };
  const before = structuredClone(BLANK_STATE);
  given(
    [event('implicit_positive', 1, { id: 'a' }), event('correction', 1, { actorId: 'x' })],
    known,
  );
  expect([known.ids.size, known.votes.size, known.states.get(1)]).toEqual([0, 0, before]);
});

test('the cut refuses only implicit events dated before it', () => {
  const known = { retainedFromMs: 1000 };
  expect(
    given([event('implicit_positive', 1000), event('correction', 1)], known).rows,
  ).toHaveLength(2);
  expect(() => given([event('implicit_positive', 999)], known)).toThrow(
    /^at is 1970-01-01T00:00:00.999Z, but .* before 1970-01-01T00:00:01.000Z/,
  );
  expect(() => given([event('implicit_positive', 999, { index: 4 })], known)).toThrow(
    expect.objectContaining({
      code: 'BEFORE_RETENTION',
      index: 4,
      message: expect.stringMatching(/^events\[4\]\.at /),
    }),
  );
});

test('an id used twice in one batch for different events is a conflict', () => {
  expect(() =>
    given([event('correction', 1, { id: 'a' }), event('implicit_positive', 1, { id: 'a' })]),
  ).toThrow(/^id "a" is already used/);
});

test('a call is safe to repeat only if all of it has an id or a claim', () => {
  const events = (...list) => ({ kind: 'events', events: list });
  const calls = [
    events({ id: 'a' }, { claim: {} }),
    events({ id: 'a' }, {}),
    { kind: 'pass' },
    { kind: 'serving' },
  ];
  expect(calls.map(isRepeatable)).toEqual([true, false, true, false]);
});

test('a message names the first few unknown serves', () => {
  expect(servesNotFound('n', ['a', 'b', 'c']).message).toMatch(/serve "a", "b", "c"\. /);
  expect(servesNotFound('n', ['a', 'b', 'c', 'd']).message).toMatch(
    /serve "a", "b", "c" and 1 more\. /,
  );
});

test('keys are told apart by every part', () => {
  const keys = [
    ['a', 'b', 'c'],
    ['ab', '', 'c'],
    ['a', 'b', 'c'],
    ['a', 'b', 'd'],
  ].map(([namespace, profileId, targetId]) => ({ namespace, profileId, targetId }));
  expect(distinctKeys(keys).positions).toEqual([0, 1, 0, 2]);
});

test('no number or timing of clicks lifts a thumbs-down above an unrated item', () => {
  const time = fc.oneof(
    fc.nat(3),
    fc.nat(3).map((weeks) => weeks * WEEK),
    fc.nat(3 * WEEK),
  );
  const bursts = fc.array(fc.tuple(time, fc.integer({ min: 1, max: 40 })), { size: 'medium' });
  const base = fc.double({ min: -1e6, max: 1e6, noNaN: true });
  const property = fc.property(bursts, time, base, (drawn, nowMs, baseScore) => {
    const clicks = drawn.flatMap(([atMs, count]) =>
      Array(count).fill(event('implicit_positive', atMs)),
    );
    const state = given([event('explicit_negative', 0, { weight: 1.5 }), ...clicks]).states.get(1);
    const { mean } = posteriorOf(state, nowMs, DEFAULT_POLICY);
    expect(adjustedScore(baseScore, mean, 0.3, DEFAULT_POLICY)).toBeLessThanOrEqual(baseScore);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test('a mean within the tolerance of the prior ties with it', () => {
  const policy = newPolicy({ prior: { alpha: 3 } });
  expect([0.75 + 9e-10, 0.75 - 9e-10, 1].map((mean) => adjustedScore(8, mean, 1, policy))).toEqual([
    8, 8, 10,
  ]);
});

test('a policy under which nothing could fold is refused', () => {
  expect(newPolicy({ implicitWeight: 1.5 }).implicitWeight).toBe(1.5);
  expect(() => newPolicy({ implicitWeight: 2 })).toThrow(
    expect.objectContaining({
      code: 'INVALID_CONFIG',
      message: expect.stringContaining('above the cap'),
    }),
  );
});

test('segments cover a span exactly', () => {
  expect([...segmentsOf({ after: 8190, through: 12_288 })]).toEqual([
    { after: 8190, through: 8191 },
    { after: 8191, through: 12_287 },
    { after: 12_287, through: 12_288 },
  ]);
  expect([...segmentsOf({ after: 5, through: 5 })]).toEqual([]);
});

test('an error says whether to retry, and quotes text short and on one line', () => {
  expect(
    ['BUSY', 'QUEUE_FULL', 'STORAGE'].map((code) => new FoldGateError(code, '').retryable),
  ).toEqual([true, true, false]);
  expect(new FoldGateError('STORAGE', '', { cause: 1, retryable: true })).toMatchObject({
    cause: 1,
    retryable: true,
  });
  expect('cause' in new FoldGateError('STORAGE', '')).toBe(false);
  expect(['a\nb', 'x'.repeat(80), 'x'.repeat(81)].map(quoted)).toEqual([
    '"a\\nb"',
    `"${'x'.repeat(80)}"`,
    `"${'x'.repeat(80)}…"`,
  ]);
});
