import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import { quoted } from '../../domain/quoted';
import { cast, countedVote, isSuperseded } from '../../domain/gate/ballot';
import { Fold } from '../../domain/gate/fold';
import { gateDecision } from '../../domain/gate/gate-decision';
import { distinctKeys } from '../../domain/gate/key';
import { BLANK_STATE } from '../../domain/gate/key-state';
import { decayedMass, MassAccumulator } from '../../domain/gate/mass-accumulator';
import { DEFAULT_POLICY, newPolicy } from '../../domain/gate/policy';
import { ScorerClaim } from '../../domain/gate/scorer-claim';
import { sideOf, weightOf } from '../../domain/gate/signal';
import { loggedEventOf } from '../../domain/reading/logged-event';
import { requestNotFound, servesNotFound, targetsNotShown } from '../../domain/requests/request';
import { isRepeatable } from '../../domain/writing/write-call';

const WEEK = DEFAULT_POLICY.halfLifeMs;
const NOTHING_KNOWN = {
  states: new Map(),
  ids: new Map(),
  claims: new Set(),
  holdings: new Map(),
  ballots: new Map(),
  voteMetadata: new Map(),
  retainedFromMs: 0,
  eventIds: [1, 2, 3, 4],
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
function givenCalls(calls, known = {}) {
  const fold = new Fold({ ...NOTHING_KNOWN, ...known }, DEFAULT_POLICY);
  const answers = calls.map((events) => fold.answer(events.map((event) => ({ keyId: 1, event }))));
  return { answers, ...fold.folded };
}
const given = (events, known) => givenCalls([events], known);
const refusalOf = (events, known) => given(events, known).answers[0].error;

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
  const known = { states: new Map([[1, BLANK_STATE]]), ids: new Map(), ballots: new Map() };
  const before = structuredClone(BLANK_STATE);
  given(
    [event('implicit_positive', 1, { id: 'a' }), event('correction', 1, { actorId: 'x' })],
    known,
  );
  expect([known.ids.size, known.ballots.size, known.states.get(1)]).toEqual([0, 0, before]);
});

test('the cut refuses only implicit events dated before it', () => {
  const known = { retainedFromMs: 1000 };
  expect(
    given([event('implicit_positive', 1000), event('correction', 1)], known).rows,
  ).toHaveLength(2);
  expect(refusalOf([event('implicit_positive', 999)], known).message).toMatch(
    /^at is 1970-01-01T00:00:00.999Z, but .* before 1970-01-01T00:00:01.000Z/,
  );
  expect(refusalOf([event('implicit_positive', 999, { index: 4 })], known)).toEqual(
    expect.objectContaining({
      code: 'BEFORE_RETENTION',
      index: 4,
      message: expect.stringMatching(/^events\[4\]\.at /),
    }),
  );
});

test('a call that uses an id twice is refused whole, and leaves the id to the next call', () => {
  const [vote, click] = ['correction', 'implicit_positive'].map((signal) =>
    event(signal, 1, { id: 'a' }),
  );
  const { answers, rows } = givenCalls([[vote, click], [click]]);
  expect(answers).toMatchObject([
    { error: { message: expect.stringMatching(/^id "a" is already used/) } },
    [{ kind: 'folded', eventId: '1' }],
  ]);
  expect(rows).toMatchObject([{ event: click }]);
});

test('a refused call leaves its claims to the next', () => {
  const claimed = event('implicit_positive', 1, { claim: new ScorerClaim('run', 'serve') });
  const { answers } = givenCalls([
    [claimed, event('implicit_positive', 1, { weight: 9 })],
    [claimed],
  ]);
  expect(answers).toMatchObject([{ error: { code: 'INVALID_INPUT' } }, [{ kind: 'folded' }]]);
});

test('a vote repeats only the one on its own request, and only if it says nothing new', () => {
  const on = (requestId, metadata) =>
    event('correction', 1, { actorId: 'a', requestId, metadata, onlyIfChanged: true });
  const [outcomes] = given([on('r', '"no"'), on('r'), on('other'), on('r', '"never"')]).answers;
  expect(outcomes.map(({ kind }) => kind)).toEqual(['folded', 'deduped', 'folded', 'folded']);
});

test('a vote outside any request replaces none on a request, and the latest by time counts', () => {
  const [early, late] = [1, 2].map((atMs) => ({
    signal: 'correction',
    atMs,
    requestId: `r${atMs}`,
  }));
  const outside = { signal: 'explicit_positive', atMs: 3 };
  expect([cast(outside, [early]), isSuperseded(early, [outside])]).toEqual([
    [early, outside],
    false,
  ]);
  expect(countedVote([late, early])).toBe(late);
  expect(cast({ signal: 'retraction', atMs: 1 }, [early, late])).toMatchObject([late, { atMs: 1 }]);
});

test('each signal has its side and its weight', () => {
  const signals = ['explicit_positive', 'explicit_negative', 'correction'];
  expect(signals.map((signal) => `${sideOf(signal)} ${weightOf(signal, DEFAULT_POLICY)}`)).toEqual([
    'positive 1.5',
    'negative 1.5',
    'negative 2',
  ]);
});

test('a logged event has only the fields that apply to it', () => {
  const row = { ...event('implicit_positive', 1), eventId: 7, receivedAtMs: 2, kind: 'folded' };
  expect(Object.keys(loggedEventOf(row, DEFAULT_POLICY)).join()).toBe(
    'eventId,namespace,profileId,targetId,signal,at,receivedAt,mode,kind,effectiveWeight',
  );
  expect(
    loggedEventOf({ ...row, profileId: '', kind: 'forcedZero', weight: 0.3 }, DEFAULT_POLICY),
  ).toMatchObject({ profileId: null, mode: 'forcedZero', weight: 0.3, effectiveWeight: 0 });
});

test('what was not found is listed in the error', () => {
  const request = { namespace: 'n', requestId: 'r' };
  expect([requestNotFound(request).ids, targetsNotShown(request, ['a']).ids]).toEqual([
    ['r'],
    ['a'],
  ]);
  expect(['NOT_FOUND', 'BUSY'].map((code) => hasCode(requestNotFound(request), code))).toEqual([
    true,
    false,
  ]);
});

test('a policy may use the whole range of weights, and any share', () => {
  const stated = { implicitWeight: 1e-6, explicitWeight: 1e4, actorShare: 1e-9 };
  expect(newPolicy(stated)).toMatchObject(stated);
});

test('a call is safe to repeat only if all of it has an id, a claim or a request', () => {
  const record = (...events) => ({ kind: 'record', events });
  const safe = [record({ id: 'a' }, { claim: {} }), { kind: 'serve', isNamed: true }];
  expect(
    [...safe, ...['grade', 'use', 'vote'].map((kind) => ({ kind }))].map(isRepeatable),
  ).not.toContain(false);
  expect([record({ id: 'a' }, {}), { kind: 'serve', isNamed: false }].map(isRepeatable)).toEqual([
    false,
    false,
  ]);
});

test("a ballot keeps a voter's latest 1,000 votes", () => {
  let ballot = [];
  for (let eventId = 0; eventId <= 1000; eventId++)
    ballot = cast({ eventId, signal: 'correction', atMs: 1, requestId: `r${eventId}` }, ballot);
  expect([ballot.length, ballot[0].eventId, countedVote(ballot).eventId]).toEqual([1000, 1, 1000]);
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
    ['a', 'x', 'c'],
    ['a', 'x', 'd'],
    ['x', 'b', 'c'],
  ].map(([namespace, profileId, targetId]) => ({ namespace, profileId, targetId }));
  expect(distinctKeys(keys).positions).toEqual([0, 1, 0, 2, 3, 4, 5]);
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
