import { setTimeout } from 'node:timers/promises';
import {
  CLICK,
  DAY,
  describePostgres,
  ENGINES,
  failure,
  KEY,
  near,
  newStore,
  START,
  times,
  WEEK,
} from '../support/stores';

const CLEAN = { ok: true, problems: [] };

describe.each(ENGINES)('setPolicy on %s', (engine) => {
  test('a new half-life applies to the whole log, and outcomes stay', async () => {
    const store = newStore(engine);
    const gate = await store.open();
    const weekly = [3, 2, 1, 0].flatMap((weeks) =>
      times(15, { ...CLICK, at: START - weeks * WEEK }),
    );
    await gate.recordMany([...weekly, { ...KEY, signal: 'explicit_negative' }]);
    await gate.serve({ requestId: 'r', profileId: 'bot', targetIds: ['other'] });
    const log = await gate.history(KEY);
    const admitted = log.events.filter(({ kind, massAfter }) => kind === 'folded' && massAfter);

    expect(await gate.setPolicy({ halfLifeMs: DAY })).toEqual({ ...gate.policy, halfLifeMs: DAY });
    const mass = admitted.reduce((sum, { at }) => sum + 0.1 * 2 ** ((at - START) / DAY), 0);
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: mass }));
    expect([await gate.verify(), await gate.history(KEY)]).toEqual([CLEAN, log]);

    await gate.setPolicy({ halfLifeMs: 100 * WEEK });
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: 1.5, mean: 0.5 }));
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'clamped', reason: 'cap' });
    expect(await gate.used({ requestId: 'r', targetIds: ['other'] })).toMatchObject([
      { kind: 'folded' },
    ]);
    expect(await gate.verify()).toEqual(CLEAN);
  });

  test('other gates follow: a write at once, and a read soon', async () => {
    const store = newStore(engine);
    const [gate, writer, reader] = [await store.open(), await store.open(), await store.open()];
    await gate.recordMany([...times(15, CLICK), { ...KEY, signal: 'explicit_negative' }]);
    await gate.setPolicy({ explicitWeight: 1, implicitWeight: 0.25, prior: { alpha: 2 } });

    expect(await writer.record({ ...CLICK, targetId: 'b' })).toMatchObject({
      effectiveWeight: 0.25,
    });
    expect(writer.policy).toMatchObject({ explicitWeight: 1, prior: { alpha: 2, beta: 1 } });
    await expect(writer.record({ ...CLICK, weight: 1.2 })).rejects.toThrow(/above the cap of 1,/);
    await setTimeout(1100);
    expect(await reader.posterior(KEY)).toMatchObject(near({ alpha: 3, beta: 2, implicitMass: 1 }));
    expect(await reader.verify()).toEqual(CLEAN);

    const twin = await newStore().open();
    expect(await twin.importEvents(gate.exportEvents({ allNamespaces: true }))).toMatchObject({
      folded: 17,
    });
    await expect(store.open({ policy: { explicitWeight: 1.5 } })).rejects.toMatchObject(
      failure('POLICY_MISMATCH', /setPolicy/),
    );
  });

  test('a policy that cannot work is refused, and damage is not covered up', async () => {
    const store = newStore(engine);
    const gate = await store.open();
    for (const policy of [{ explicitWeight: 0.05 }, { correctionWeight: 1e308 }, { halflife: 1 }])
      await expect(gate.setPolicy(policy)).rejects.toMatchObject(failure('INVALID_CONFIG'));
    expect((await gate.stats()).policy).toEqual(gate.policy);

    await gate.recordMany([{ ...CLICK, at: START - DAY }, CLICK, { ...KEY, signal: 'correction' }]);
    await store.query('delete from foldgate_events where signal = 4');
    await gate.setPolicy({ halfLifeMs: DAY });
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1.15, beta: 3 }));
    expect(await gate.verify()).toMatchObject({ ok: false });
  });
});

describePostgres('setPolicy', () => {
  test('waits for a transaction that is folding under the old policy', async () => {
    const store = newStore('postgres');
    const gate = await store.open();
    const trx = await store.host().startTransaction().execute();
    await gate.within(trx).recordMany([{ ...CLICK, at: START - DAY }, CLICK]);
    const change = gate.setPolicy({ halfLifeMs: DAY });
    await Promise.race([change, setTimeout(500)]);
    await Promise.all([trx.commit().execute(), change]);
    expect(await gate.posterior(KEY)).toMatchObject(near({ implicitMass: 0.15 }));
  });
});
