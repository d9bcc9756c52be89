import { race, runNode } from '../support/processes';
import { CLICK, ENGINES, KEY, kindsOf, near, newStore, times } from '../support/stores';

const claim = { scorerRunId: 'run', serveLedgerId: 'serve' };

describe.each(ENGINES)('processes on %s', (engine) => {
  test('8 create one database, and exactly 15 of their events fold on each key', async () => {
    const store = newStore(engine);
    const targets = times(12, (index) => `t${index}`);
    const calls = targets.flatMap((targetId) => times(5, ['record', { ...CLICK, targetId }]));
    expect(kindsOf(await race(store, times(8, calls)))).toEqual({
      folded: 12 * 15,
      clamped: 12 * 25,
    });

    const gate = await store.open();
    expect(await gate.posteriors({ profileId: 'bot', targetIds: targets })).toMatchObject(
      times(12, near({ alpha: 2.5 })),
    );
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('8 share claims: one event folds, and one forced zero is logged', async () => {
    const store = newStore(engine);
    const zero = {
      ...CLICK,
      targetId: 'zero',
      mode: 'forcedZero',
      claim: { ...claim, serveLedgerId: 'zero' },
    };
    const calls = [{ ...CLICK, claim }, zero].flatMap((event) =>
      times(5, ['applyFoldGateAndAppendEvent', event]),
    );
    expect(kindsOf(await race(store, times(8, calls)))).toEqual({
      folded: 1,
      forcedZero: 1,
      deduped: 78,
    });
    expect(await store.rowCounts()).toMatchObject({ events: 2, claims: 2 });
    expect(
      await (await store.open()).posteriors({ profileId: 'bot', targetIds: ['doc', 'zero'] }),
    ).toMatchObject([{ implicitMass: 0.1 }, { implicitMass: 0 }]);
  });

  test('batches with their keys in opposite orders all succeed', async () => {
    const events = times(200, (index) => ({ ...CLICK, targetId: `t${index}` }));
    const jobs = times(8, (index) =>
      times(5, ['recordMany', index < 4 ? events : events.toReversed()]),
    );
    expect(kindsOf(await race(newStore(engine), jobs))).toEqual({
      folded: 200 * 15,
      clamped: 200 * 25,
    });
  });

  test('8 that keep busy keys locked for long all get their turn', async () => {
    const event = (process, index) => ({
      ...CLICK,
      targetId: index % 4 ? `t${index % 40}` : `own${process}-${index}`,
    });
    // The even processes share commits, and hold the keys long. The odd ones must get in between.
    const jobs = times(8, (process) =>
      times(process % 2 ? 200 : 3000, (index) => ['record', event(process, index)]),
    );
    expect(kindsOf(await race(newStore(engine), jobs))).toEqual({ folded: 3650, clamped: 9150 });
  });

  test('4 send the same scorer pass, and each grade folds once', async () => {
    const store = newStore(engine);
    const gate = await store.open();
    const serves = await gate.serve({
      profileId: 'bot',
      targetIds: times(200, (index) => `t${index % 20}`),
    });
    const grades = serves.map(({ serveLedgerId }) => ({ serveLedgerId, grade: 'used' }));
    const jobs = times(4, (index) => [
      ['grade', { scorerRunId: 'run', grades: index < 2 ? grades : grades.toReversed() }],
    ]);
    expect(kindsOf(await race(store, jobs))).toEqual({ folded: 200, deduped: 600 });
    expect(await gate.posterior({ ...KEY, targetId: 't0' })).toMatchObject(near({ alpha: 2 }));
  });

  test('8 write on one key, and neither an actor nor the key passes its share', async () => {
    const store = newStore(engine);
    const clicks = (actors) =>
      times(40, (index) => ['record', { ...CLICK, actorId: `a${index % actors}` }]);
    expect(kindsOf(await race(store, times(8, clicks(3))))).toEqual({ folded: 9, clamped: 311 });
    expect(kindsOf(await race(store, times(8, clicks(10))))).toEqual({ folded: 6, clamped: 314 });

    const gate = await store.open();
    const { events } = await gate.history(KEY, { limit: 1000 });
    const held = kindsOf(
      events.filter(({ kind }) => kind === 'folded').map(({ actorId }) => ({ kind: actorId })),
    );
    expect(Math.max(...Object.values(held))).toBe(3);
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: 1.5 }));
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('4 send the same requests, clicks and votes, and each counts once', async () => {
    const store = newStore(engine);
    const requests = times(20, (index) => ({ requestId: `r${index}` }));
    const shown = (index) => ({
      profileId: 'bot',
      query: 'how',
      targetIds: [`a${index}`, `b${index}`],
    });
    const served = await race(
      store,
      times(
        4,
        requests.map((request, index) => ['serve', { ...request, ...shown(index) }]),
      ),
    );
    expect(served).toEqual(times(4, served.slice(0, 40)).flat());

    const calls = requests.flatMap((request, index) => [
      ['used', { ...request, targetIds: [`b${index}`] }],
      ['used', { ...request, targetIds: [`a${index}`, `b${index}`], scorerRunId: 'run' }],
      ['vote', { ...request, signal: 'correction', metadata: 'wrong' }],
    ]);
    const jobs = times(4, (index) => (index < 2 ? calls : calls.toReversed()));
    expect(kindsOf(await race(store, jobs))).toEqual({ folded: 120, deduped: 360 });
    expect(await store.rowCounts()).toMatchObject({ requests: 20, events: 120, votes: 40 });
    expect(await (await store.open()).verify()).toEqual({ ok: true, problems: [] });
  });

  test('one that forgets close() finishes its writes and exits', async () => {
    const store = newStore(engine);
    const program = `require('foldgate').createFoldGate(${JSON.stringify(store.options)}).then((gate) => {
      for (let i = 0; i < 3000; i++) gate.record(${JSON.stringify(CLICK)});
    })`;
    expect(await runNode(['-e', program])).toEqual({ status: 0, stdout: '', stderr: '' });
    expect(await store.rowCounts()).toMatchObject({ events: 3000 });
  });
});
