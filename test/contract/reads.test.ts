import { SETUPS } from '../support/setups';
import { CLICK, DAY, EMPTY, KEY, near, START, times, WEEK } from '../support/stores';

const vote = (targetId, signal) => ({ profileId: 'bot', targetId, signal });

describe.each(SETUPS)('reads on $name', ({ open }) => {
  test('give the prior for an unknown key, and write nothing', async () => {
    const { gate, rowCounts } = await open();
    expect(await gate.posterior(KEY)).toEqual({ alpha: 1, beta: 1, mean: 0.5, implicitMass: 0 });
    expect(await gate.history(KEY)).toEqual({ events: [] });
    expect(await gate.voteOf({ ...KEY, actorId: 'a' })).toBeNull();
    expect(await gate.posteriors({ profileId: 'bot', targetIds: [] })).toEqual([]);
    expect(await gate.recordMany([])).toEqual([]);
    expect(await rowCounts()).toEqual(EMPTY);
  });

  test('keep ids as exact text', async () => {
    const { gate } = await open();
    const targetIds = [
      'A',
      'a',
      'a ',
      '1',
      '01',
      '1.0',
      'NULL',
      "'); drop table x; --",
      '{"a",b}\\',
      '\n\t',
      'é',
      'e\u0301',
      '😀'.repeat(128),
    ];
    await gate.recordMany(
      targetIds.flatMap((targetId, index) => times(index + 1, vote(targetId, 'correction'))),
    );
    const posteriors = await gate.posteriors({
      profileId: 'bot',
      targetIds: [...targetIds, 'unknown', 'A'],
    });
    expect(posteriors.map(({ beta }) => beta)).toEqual([
      ...targetIds.map((_, index) => 3 + 2 * index),
      1,
      3,
    ]);
    expect((await gate.top({ profileId: 'bot' })).map(({ targetId }) => targetId)).toEqual(
      targetIds,
    );
  });

  test('list the top by mean, then by id', async () => {
    const { gate } = await open();
    await gate.recordMany([
      ...['b', 'a', 'B'].map((id) => vote(id, 'explicit_positive')),
      vote('worst', 'correction'),
      vote('clicked', 'implicit_positive'),
      { ...vote('foreign', 'explicit_positive'), namespace: 'other' },
    ]);
    const top = await gate.top({ profileId: 'bot', limit: 4 });
    expect(top.map(({ targetId }) => targetId)).toEqual(['B', 'a', 'b', 'clicked']);
    expect(top[0]).toEqual({
      targetId: 'B',
      votes: { explicit_positive: 1, explicit_negative: 0, correction: 0 },
      implicit: { positive: 0, negative: 0 },
      alpha: 2.5,
      beta: 1,
      mean: 2.5 / 3.5,
      implicitMass: 0,
    });
  });

  test('page through the history, newest first', async () => {
    const { gate } = await open();
    const first = {
      ...CLICK,
      id: 'e1',
      actorId: 'a',
      at: new Date(START - DAY),
      metadata: { text: 'a\0b', list: [1, null] },
    };
    const [outcome] = await gate.recordMany([
      first,
      ...times(3, (index) => ({ ...CLICK, metadata: index })),
    ]);

    const page = await gate.history(KEY, { limit: 2 });
    expect(page.events.map(({ metadata }) => metadata)).toEqual([2, 1]);
    const rest = await gate.history(KEY, { limit: 2, before: page.next });
    expect(rest.next).toBeUndefined();
    expect(rest.events[1]).toEqual({
      ...first,
      ...outcome,
      namespace: 'default',
      mode: 'nominal',
      at: START - DAY,
      receivedAt: START,
    });
  });

  test('log each event of a batch under the number that its outcome gave', async () => {
    const { gate } = await open();
    const outcomes = await gate.recordMany(times(4, CLICK));
    expect((await gate.history(KEY)).events.toReversed()).toMatchObject(outcomes);
    expect((await gate.explain(KEY)).nextFoldAt).toBe(START);
  });

  test('explain a key', async () => {
    const { gate, clock } = await open();
    await gate.recordMany([vote('doc', 'explicit_negative'), ...times(16, CLICK)]);
    const explanation = await gate.explain(KEY);
    expect(explanation).toMatchObject({
      prior: { alpha: 1, beta: 1 },
      explicit: { positive: 0, negative: 1.5, votes: { explicit_negative: 1 } },
      implicit: near({ positive: 1.5, negative: 0, bare: 0, cap: 1.5 }),
      counts: { folded: 16, clamped: 1, forcedZero: 0, superseded: 0 },
    });
    expect(explanation.events).toHaveLength(10);
    expect(explanation.nextFoldAt).toBeCloseTo(START + WEEK * Math.log2(1.5 / 1.4), -1);

    clock.set(explanation.nextFoldAt - 1);
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'clamped' });
    clock.advance(1);
    expect((await gate.explain(KEY)).nextFoldAt).toBe(clock.now());
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
  });

  test('give the credible interval', async () => {
    const { gate } = await open();
    await gate.record(vote('doc', 'explicit_positive'));
    // The distribution function of Beta(a, 1) is x ** a.
    expect((await gate.explain(KEY)).interval).toEqual(
      near({ low: 0.05 ** 0.4, high: 0.95 ** 0.4 }),
    );
  });
});
