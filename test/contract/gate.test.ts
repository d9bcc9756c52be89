import { SETUPS } from '../support/setups';
import {
  CLICK,
  DAY,
  EMPTY,
  failure,
  KEY,
  kindsOf,
  near,
  START,
  times,
  WEEK,
} from '../support/stores';

const SKIP = { ...KEY, signal: 'implicit_negative' };
const claim = { scorerRunId: 'run', serveLedgerId: 'serve' };

describe.each(SETUPS)('the gate on $name', ({ open }) => {
  test('folds 15 of 16 clicks at one instant, and their weight decays in the posterior', async () => {
    const { gate, clock, rowCounts } = await open();
    const outcomes = [];
    for (const click of times(16, CLICK)) outcomes.push(await gate.record(click));

    expect(kindsOf(outcomes)).toEqual({ folded: 15, clamped: 1 });
    expect(outcomes[0]).toEqual({
      kind: 'folded',
      effectiveWeight: 0.1,
      massBefore: 0,
      massAfter: 0.1,
      eventId: expect.any(String),
    });
    expect(outcomes[15]).toMatchObject(
      near({ effectiveWeight: 0, massBefore: 1.5, massAfter: 1.5 }),
    );
    expect(await rowCounts()).toMatchObject({ events: 16 });
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 2.5, beta: 1 }));
    clock.advance(WEEK);
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1.75, beta: 1 }));
  });

  test('gives both signs one budget', async () => {
    const { gate, clock } = await open();
    await gate.recordMany(times(15, CLICK));
    clock.advance(WEEK);
    expect(kindsOf(await gate.recordMany(times(10, SKIP)))).toEqual({ folded: 7, clamped: 3 });
    expect(await gate.posterior(KEY)).toMatchObject(
      near({ alpha: 1.75, beta: 1.7, implicitMass: 1.45 }),
    );
  });

  test('adds a late event at what is left of its weight', async () => {
    const { gate } = await open();
    await gate.record(CLICK);
    const late = await gate.record({ ...CLICK, at: START - WEEK });
    expect(late).toMatchObject({
      kind: 'folded',
      ...near({ effectiveWeight: 0.1, massAfter: 0.15 }),
    });
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: 0.15 }));
  });

  test('clamps late events on a full key, and keeps its clock', async () => {
    const { gate, clock } = await open();
    await gate.recordMany(times(15, CLICK));
    for (const at of [START - WEEK, START - WEEK + DAY]) {
      expect(await gate.record({ ...SKIP, at })).toMatchObject({ kind: 'clamped' });
    }
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: 1.5 }));
    clock.advance(WEEK);
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: 0.75 }));
  });

  test('holds a thumbs-down against a year of hourly clicks', async () => {
    const { gate, clock } = await open();
    await gate.record({ ...KEY, signal: 'explicit_negative' });
    const clicks = times(8760, (hour) => ({ ...CLICK, at: START + hour * 3_600_000 }));
    clock.set(clicks.at(-1).at);
    expect(kindsOf(await gate.recordMany(clicks)).folded).toBe(537);
    expect((await gate.posterior(KEY)).mean).toBeCloseTo(0.494911, 6);
  });

  test('keeps one vote for each actor', async () => {
    const { gate } = await open();
    const voter = { ...KEY, actorId: 'a' };
    for (const signal of ['explicit_positive', 'explicit_positive', 'explicit_negative'])
      await gate.record({ ...voter, signal });
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1, beta: 2.5 });
    expect(await gate.voteOf(voter)).toBe('explicit_negative');

    expect(await gate.record({ ...voter, signal: 'retraction' })).toMatchObject({
      kind: 'folded',
      effectiveWeight: 0,
    });
    const late = await gate.record({ ...voter, signal: 'correction', at: START - 1 });
    expect(late).toEqual({ kind: 'superseded', effectiveWeight: 0, eventId: expect.any(String) });
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1, beta: 1 });
    expect(await gate.voteOf(voter)).toBeNull();
  });

  test("lets no fast clock outrank the actor's next vote", async () => {
    const { gate } = await open();
    await gate.record({ ...KEY, actorId: 'a', signal: 'explicit_positive', at: START + 300_000 });
    await gate.record({ ...KEY, actorId: 'a', signal: 'correction' });
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1, beta: 3 });
  });

  test('adds up votes that have no actor', async () => {
    const { gate } = await open();
    await gate.recordMany(times(20, { ...KEY, signal: 'explicit_positive' }));
    expect(await gate.posterior(KEY)).toEqual({
      alpha: 31,
      beta: 1,
      mean: 31 / 32,
      implicitMass: 0,
    });
  });

  test('folds 15 of 30 concurrent events', async () => {
    const { gate } = await open();
    expect(kindsOf(await Promise.all(times(30, () => gate.record(CLICK))))).toEqual({
      folded: 15,
      clamped: 15,
    });
  });

  test('folds 1 of 30 concurrent events that share a claim', async () => {
    const { gate } = await open();
    const outcomes = await Promise.all(
      times(30, () => gate.applyFoldGateAndAppendEvent({ ...CLICK, claim })),
    );
    expect(kindsOf(outcomes)).toEqual({ folded: 1, deduped: 29 });
  });

  test('logs 1 of 30 concurrent forced zeros that share a claim, with no mass', async () => {
    const { gate, rowCounts } = await open();
    const outcomes = await Promise.all(
      times(30, () => gate.applyFoldGateAndAppendEvent({ ...CLICK, claim, mode: 'forcedZero' })),
    );
    expect(kindsOf(outcomes)).toEqual({ forcedZero: 1, deduped: 29 });
    expect(await rowCounts()).toMatchObject({ events: 1, claims: 1 });
    expect(await gate.posterior(KEY)).toEqual({ alpha: 1, beta: 1, mean: 0.5, implicitMass: 0 });
    expect(await gate.top({ profileId: 'bot' })).toEqual([]);
  });

  test('counts bare mass against the cap, but not in the posterior or the log', async () => {
    const { gate, rowCounts } = await open();
    expect(await gate.applyFoldGate({ ...KEY, weight: 1.25, claim })).toEqual({
      kind: 'folded',
      effectiveWeight: 1.25,
      massBefore: 0,
      massAfter: 1.25,
    });
    expect(await gate.applyFoldGate({ ...KEY, targetId: 'other', claim })).toEqual({
      kind: 'deduped',
    });
    expect(await rowCounts()).toEqual({ ...EMPTY, keys: 1, claims: 1 });
    expect(kindsOf(await gate.recordMany(times(3, CLICK)))).toEqual({ folded: 2, clamped: 1 });
    expect(await gate.posterior(KEY)).toMatchObject(
      near({ alpha: 1.2, beta: 1, implicitMass: 1.45 }),
    );
  });

  test('counts an id once, whatever its time and metadata', async () => {
    const { gate, rowCounts } = await open();
    const event = { ...CLICK, id: 'e1' };
    expect(kindsOf(await gate.recordMany([event, event]))).toEqual({ folded: 1, deduped: 1 });
    expect(await gate.record({ ...event, at: START - DAY, metadata: 1 })).toEqual({
      kind: 'deduped',
    });
    expect(await rowCounts()).toEqual({ ...EMPTY, keys: 1, events: 1 });
  });

  test('refuses an id that is used for another event, and the rest of its call', async () => {
    const { gate, rowCounts } = await open();
    await gate.record({ ...CLICK, id: 'e1' });
    for (const change of [
      { targetId: 'x' },
      { profileId: 'x' },
      { signal: 'correction' },
      { actorId: 'x' },
    ]) {
      await expect(
        gate.recordMany([CLICK, { ...CLICK, id: 'e1', ...change }]),
      ).rejects.toMatchObject({
        ...failure('ID_CONFLICT', /^events\[1\]\.id "e1"/),
        index: 1,
        retryable: false,
      });
    }
    expect(await rowCounts()).toEqual({ ...EMPTY, keys: 1, events: 1 });
  });

  test('lets nothing cross namespaces', async () => {
    const { gate } = await open();
    for (const namespace of ['a', 'b']) {
      expect(await gate.record({ ...CLICK, namespace, id: 'e1' })).toMatchObject({ massBefore: 0 });
      expect(await gate.applyFoldGate({ ...KEY, namespace, claim })).toMatchObject({
        kind: 'folded',
      });
    }
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1 });
  });

  test("rolls back the claim when the callback throws, and spares the commit's other callers", async () => {
    const { gate, rowCounts } = await open();
    const boom = new Error('boom');
    const throwOnce = jest.fn().mockImplementationOnce(() => {
      throw boom;
    });
    const results = await Promise.allSettled([
      ...times(3, () => gate.record({ ...CLICK, targetId: 'other' })),
      gate.applyFoldGateAndAppendEvent({ ...CLICK, claim }, throwOnce),
      gate.record({ ...CLICK, targetId: 'other' }),
    ]);
    expect(results.map((result) => result.reason ?? result.value.kind)).toEqual([
      'folded',
      'folded',
      'folded',
      boom,
      'folded',
    ]);
    expect(await rowCounts()).toEqual({ ...EMPTY, keys: 1, events: 4 });

    const build = jest.fn((numbers) => numbers);
    expect(await gate.applyFoldGateAndAppendEvent({ ...CLICK, claim }, build)).toMatchObject({
      kind: 'folded',
    });
    await gate.applyFoldGateAndAppendEvent({ ...CLICK, claim }, build);
    expect(build).toHaveBeenCalledTimes(1);
    const [logged] = (await gate.history(KEY)).events;
    expect(logged.metadata).toEqual({
      kind: 'folded',
      effectiveWeight: 0.1,
      massBefore: 0,
      massAfter: 0.1,
    });
  });

  test('follows the policy', async () => {
    const policy = {
      implicitWeight: 0.5,
      explicitWeight: 1,
      correctionWeight: 4,
      halfLifeMs: DAY,
      prior: { alpha: 2, beta: 3 },
    };
    const { gate, clock } = await open({ policy });
    expect(
      kindsOf(await gate.recordMany([...times(3, CLICK), { ...KEY, signal: 'correction' }])),
    ).toEqual({ folded: 3, clamped: 1 });
    clock.advance(DAY);
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 2.5, beta: 7 });
  });
});
