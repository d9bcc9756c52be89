import Sqlite from 'better-sqlite3';
import { createFoldGate } from '../../src';
import { CLICK, EMPTY, failure, KEY, newStore, START } from '../support/stores';

const nested = (levels) => (levels === 0 ? 1 : [nested(levels - 1)]);
const record = (change) => (gate) => gate.record({ ...CLICK, ...change });
const rank = (options) => (gate) =>
  gate.rank([{ id: 'a', score: 1 }, { score: NaN }], { profileId: 'p', id: () => 'a', ...options });

test.each([
  [/^targetId must be a string, but is the number 17/, record({ targetId: 17 })],
  [/^profileId is missing/, record({ profileId: undefined })],
  [/^id must not be empty/, record({ id: '' })],
  [/^namespace must be a string, but is null/, record({ namespace: null })],
  [/^actorId must not contain a NUL/, record({ actorId: 'a\0' })],
  [/^targetId is not well-formed/, record({ targetId: '\ud800' })],
  [/^targetId is longer than the limit of 512 bytes/, record({ targetId: 'é'.repeat(257) })],
  [
    /unknown field "targetID"/,
    (gate) => gate.record({ profileId: 'p', targetID: 't', signal: 'correction' }),
  ],
  [/unknown field "timestamp"/, record({ timestamp: START })],
  [/^signal must be one of .*but is "click"/, record({ signal: 'click' })],
  [/^actorId is missing: a retraction/, record({ signal: 'retraction' })],
  [/^at must be a Date or epoch milliseconds, but is NaN/, record({ at: NaN })],
  [/^at must be a Date or epoch milliseconds, but is "2025/, record({ at: '2025-01-01' })],
  [/^at is an invalid date/, record({ at: new Date('no') })],
  [/^at is 1735689600, which looks like seconds/, record({ at: START / 1000 })],
  [/^at is in the future, 6 minutes ahead/, record({ at: START + 300_001 })],
  [/looks like microseconds/, record({ at: START * 1000 })],
  [/^metadata must be JSON, but holds NaN/, record({ metadata: { a: [NaN] } })],
  [/^metadata must be JSON, but holds a Map/, record({ metadata: new Map() })],
  [/^metadata must be JSON, but holds a bigint/, record({ metadata: 1n })],
  [/^metadata is nested deeper/, record({ metadata: nested(33) })],
  [/^metadata is larger/, record({ metadata: 'x'.repeat(65_535) })],
  [
    /^metadata must be JSON, but holds a Promise/,
    (gate) => gate.applyFoldGateAndAppendEvent(CLICK, async () => 1),
  ],
  [/^The argument must be an object/, (gate) => gate.record()],
  [
    /^events\[1\]\.at is in the future/,
    (gate) => gate.recordMany([CLICK, { ...CLICK, at: START * 2 }]),
  ],
  [/^events\[1\]\.signal is missing/, (gate) => gate.recordMany([CLICK, KEY])],
  [
    /^weight must be a number from 0.000001 up to the cap, but is NaN/,
    (gate) => gate.applyFoldGate({ ...KEY, weight: NaN }),
  ],
  [/^weight must be a number from 0.000001/, record({ weight: 1e-12 })],
  [/unknown field "tenant"/, (gate) => gate.stats({ tenant: 'a' })],
  [/^order must be one of best, worst/, (gate) => gate.top({ profileId: 'p', order: 'low' })],
  [/^since is later than until/, (gate) => gate.report({ since: START, until: START - 1 })],
  [
    /^options.signal\[0\] must be one of/,
    (gate) => gate.exportEvents({ namespace: 'a' }, { signal: 'up' }).next(),
  ],
  [/^selector.id is undefined/, (gate) => gate.erase({ namespace: 'a', id: undefined })],
  [/^weight is 1.6, above the cap/, (gate) => gate.applyFoldGate({ ...KEY, weight: 1.6 })],
  [
    /^signal must be one of implicit/,
    (gate) => gate.applyFoldGateAndAppendEvent({ ...KEY, signal: 'correction' }),
  ],
  [
    /^grades\[0\]\.grade must be one of/,
    (gate) => gate.grade({ scorerRunId: 'r', grades: [{ serveLedgerId: 's', grade: 'ok' }] }),
  ],
  [
    /^candidates\[1\] has a score that must be a finite number, but is NaN/,
    rank({ score: (each) => each.score }),
  ],
  [/^candidates\[1\] has an id that is missing/, rank({ id: (each) => each.id })],
  [/^options\.influence must be/, rank({ influence: -1 })],
  [/^limit must be a whole number/, (gate) => gate.top({ profileId: 'p', limit: 0 })],
  [/^options\.before must be/, (gate) => gate.history(KEY, { before: 'yesterday' })],
  [/^before is in the future/, (gate) => gate.prune({ before: START + 1 })],
  [/^selector needs either/, (gate) => gate.erase({ actorId: 'a' })],
  [
    /^selector needs either/,
    (gate) => gate.exportEvents({ namespace: 'a', allNamespaces: true }).next(),
  ],
  [
    /^selector\.actorId is undefined/,
    (gate) => gate.erase({ namespace: 'default', actorId: undefined }),
  ],
  [/^selector would erase everything/, (gate) => gate.erase({ allNamespaces: true })],
])('refuses with %s, and writes nothing', async (message, call) => {
  const store = newStore();
  await expect(call(await store.open())).rejects.toMatchObject({
    ...failure('INVALID_INPUT', message),
    retryable: false,
  });
  expect(await store.rowCounts()).toEqual(EMPTY);
});

test('takes input at the limits', async () => {
  const gate = await newStore().open();
  await gate.recordMany([
    { ...CLICK, id: 'é'.repeat(256), metadata: nested(32), at: START - 0.5 },
    { ...CLICK, metadata: 'x'.repeat(65_534), at: START + 300_000 },
    { ...CLICK, metadata: { on: new Date(START), absent: undefined } },
  ]);
  expect((await gate.history(KEY)).events).toMatchObject([
    { metadata: { on: '2025-01-01T00:00:00.000Z' } },
    { at: START },
    { at: START - 1 },
  ]);
});

test.each([
  [/options has the unknown field "writerqueue"/, { writerqueue: true }],
  [/options\.database must be a file path/, { database: '' }],
  [/raw driver handle/, { database: new Sqlite(':memory:') }],
  [/options\.policy\.halfLifeMs must be a number above 0/, { policy: { halfLifeMs: 0 } }],
  [/options\.policy\.prior has the unknown field "a"/, { policy: { prior: { a: 1 } } }],
  [/policy\.implicitWeight must be from 0.000001 to 10000/, { policy: { implicitWeight: 1e-12 } }],
  [/policy\.explicitWeight must be from 0.000001 to 10000/, { policy: { explicitWeight: 1e308 } }],
  [/policy\.prior\.beta must be from/, { policy: { prior: { beta: 1e308 } } }],
  [/options\.durability must be one of/, { durability: 'off' }],
  [/options\.clock must have a now/, { clock: Date.now }],
  [/schema is for PostgreSQL/, { schema: 'feedback' }],
])('refuses options with %s', async (message, options) => {
  await expect(createFoldGate({ database: ':memory:', ...options })).rejects.toMatchObject(
    failure('INVALID_CONFIG', message),
  );
});

test('refuses a clock that gives no time', async () => {
  const gate = await newStore().open({ clock: { now: () => NaN } });
  await expect(gate.record(CLICK)).rejects.toMatchObject(failure('INVALID_CONFIG', /clock\.now/));
});
