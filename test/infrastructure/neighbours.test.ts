import { setTimeout } from 'node:timers/promises';
import { openInside } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import {
  CLICK,
  DAY,
  describePostgres,
  ENGINES,
  failure,
  KEY,
  kindsOf,
  START,
  times,
} from '../support/stores';

const click = (targetId) => ({ ...CLICK, targetId });
const outcomeOf = (call) => call.catch(({ code }) => ({ kind: code }));

test.each(ENGINES)('refused calls on %s cost the others no second commit', async (engine) => {
  const onBatch = jest.fn();
  const gate = await emptyStore(engine).open({ observer: { onBatch } });
  await gate.record({ ...CLICK, id: 'taken' });
  await gate.prune({ before: START - DAY });
  onBatch.mockClear();

  const refusals = [
    () => gate.recordMany([click('half'), { ...click('other'), id: 'taken' }]),
    () => gate.record({ ...CLICK, at: START - 2 * DAY }),
    () => gate.serve({ targetIds: ['a'], at: START - 2 * DAY }),
    () => gate.grade({ scorerRunId: 'r', grades: [{ serveLedgerId: 'none', grade: 'used' }] }),
    () =>
      gate.applyFoldGateAndAppendEvent(click('half'), () => {
        throw Object.assign(new Error('no'), { code: 'HOSTS_OWN' });
      }),
  ];
  const outcomes = await Promise.all(
    times(50, (index) =>
      outcomeOf(index % 10 === 3 ? refusals.shift()() : gate.record(click(`t${index}`))),
    ),
  );
  expect(kindsOf(outcomes)).toEqual({
    folded: 45,
    ID_CONFLICT: 1,
    BEFORE_RETENTION: 2,
    NOT_FOUND: 1,
    HOSTS_OWN: 1,
  });
  expect(onBatch).toHaveBeenCalledTimes(1);
  expect(await gate.stats()).toMatchObject({ keys: 46, events: 46 });
});

test.each(ENGINES)('statements on %s run in the order called', async (engine) => {
  const { access, gate } = await openInside(emptyStore(engine));
  await gate.record({ ...KEY, signal: 'correction' });
  const key = { ...KEY, namespace: 'default' };
  const found = await access.atomicUnit(async ({ keys }) => {
    const [{ keyId, state }] = await keys.lock([key]);
    const changed = new Map([[keyId, { ...state, votes: { ...state.votes, correction: 7 } }]]);
    return (await Promise.all([keys.save(changed), keys.find(key)]))[1];
  });
  expect(found.state.votes.correction).toBe(7);
});

describePostgres('locks on PostgreSQL', () => {
  async function hold(store, gate, event) {
    const trx = await store.host().startTransaction().execute();
    await gate.within(trx).record(event);
    return () => trx.commit().execute();
  }

  test.each([true, false])('a held key holds up no other, with queue %s', async (writerQueue) => {
    const store = emptyStore('postgres');
    const gate = await store.open({ writerQueue, lockTimeoutMs: 50_000 });
    await gate.record(click('old'));
    const releases = [await hold(store, gate, click('old')), await hold(store, gate, click('new'))];

    const held = [gate.recordMany(['beside', 'old'].map(click))];
    for (let round = 0; round < 3; round++) {
      const others = times(8, (index) => {
        held.push(gate.record({ ...click(index % 2 ? 'old' : 'new'), metadata: held.length }));
        return gate.record(click(index === 0 ? 'beside' : `t${index}`));
      });
      const outcomes = await Promise.race([
        Promise.all(others),
        setTimeout(20_000, [], { ref: false }),
      ]);
      if (outcomes.length === 0) await Promise.all(releases.splice(0).map((release) => release()));
      expect(kindsOf(outcomes)).toEqual({ folded: 8 });
    }

    for (const release of releases) await release();
    await Promise.all(held);
    const { events } = await gate.history({ ...KEY, targetId: 'new' }, { limit: 12 });
    expect(events.map(({ metadata }) => metadata)).toEqual(times(12, (index) => 23 - 2 * index));
  });

  const REACTIONS = {
    record: (gate, [{ targetId }]) => gate.recordMany([targetId, 'held'].map(click)),
    used: (gate, [{ requestId }]) => gate.used({ requestId, targetIds: ['held'] }),
    vote: (gate, [{ requestId }]) => gate.vote({ requestId, signal: 'correction' }),
    grade: (gate, serves) =>
      gate.grade({
        scorerRunId: 'run',
        grades: serves.map(({ serveLedgerId }) => ({ serveLedgerId, grade: 'used' })),
      }),
  };

  test.each(Object.keys(REACTIONS).flatMap((kind) => ['old', 'new'].map((age) => [kind, age])))(
    'many calls of %s on a held key that is %s take no transaction each, and the others go first',
    async (kind, age) => {
      const store = emptyStore('postgres');
      const inside = await openInside(store, { lockTimeoutMs: 50_000 });
      const { gate } = inside;
      const requests = await Promise.all(
        times(400, (index) => gate.serve({ profileId: 'bot', targetIds: [`t${index}`, 'held'] })),
      );
      if (age === 'old') await gate.record(click('held'));
      const release = await hold(store, gate, click('held'));

      let transactions = 0;
      inside.intercept = (sql, send) => ((transactions += /^begin/.test(sql)), send());
      const [held, others] = [[], []];
      requests.forEach((serves, index) => {
        held.push(REACTIONS[kind](gate, serves));
        if (index % 10 === 9) others.push(gate.record(click(`t${index}`)));
      });
      const outcomes = await Promise.all(others).finally(release);
      expect(kindsOf(outcomes)).toEqual({ folded: 40 });
      expect(transactions).toBeLessThan(60);
      await Promise.all(held);
      expect(await gate.verify()).toMatchObject({ ok: true });
    },
  );

  test('a call that waits for a request, an id or a table holds up no other', async () => {
    const store = emptyStore('postgres');
    const gate = await store.open({ lockTimeoutMs: 50_000 });
    await gate.serve({ requestId: 'r', profileId: 'bot', targetIds: ['a', 'b'] });
    const trx = await store.host().startTransaction().execute();
    await gate.within(trx).used({ requestId: 'r', targetIds: [] });
    await gate.within(trx).record({ ...click('c'), id: 'e' });
    await store.query('lock table foldgate_votes in share mode', trx);

    const held = [
      gate.used({ requestId: 'r', targetIds: ['a'] }).then(([outcome]) => outcome),
      gate.record({ ...click('d'), id: 'e' }),
      gate.record({ ...KEY, signal: 'correction' }),
    ].map(outcomeOf);
    const others = await Promise.all(times(20, (index) => gate.record(click(`t${index}`))));
    await trx.commit().execute();
    expect(kindsOf(others)).toEqual({ folded: 20 });
    expect(kindsOf(await Promise.all(held))).toEqual({ folded: 2, ID_CONFLICT: 1 });
  });

  test('the deadline is for the call, however many locks it needs', async () => {
    const store = emptyStore('postgres');
    const gate = await store.open({ lockTimeoutMs: 400 });
    const events = times(8, (index) => click(`t${index}`));
    const releases = [];
    for (const event of events) releases.push(await hold(store, gate, event));
    const outcome = outcomeOf(gate.recordMany(events));
    for (const release of releases) await setTimeout(250).then(release);
    expect(await outcome).toEqual({ kind: 'BUSY' });
  });

  test('a read gives up on a locked table', async () => {
    const store = emptyStore('postgres');
    const kysely = store.host();
    const gates = [
      await store.open({ lockTimeoutMs: 100 }),
      await store.open({ lockTimeoutMs: 100, database: { kysely, engine: 'postgres' } }),
    ];
    await kysely.transaction().execute(async (trx) => {
      await store.query('lock table foldgate_keys', trx);
      const reads = gates.flatMap((gate) => [gate.posterior(KEY), gate.history(KEY)]);
      const patience = setTimeout(20_000, [], { ref: false });
      expect(await Promise.race([Promise.allSettled(reads), patience])).toMatchObject(
        times(4, { reason: failure('BUSY') }),
      );
    });
  });
});
