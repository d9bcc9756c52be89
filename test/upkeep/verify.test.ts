import { Client } from 'pg';
import { TOKENS } from '../../src';
import { containerFor } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import {
  afterTest,
  CLICK,
  DAY,
  describePostgres,
  ENGINES,
  KEY,
  near,
  newStore,
  START,
  times,
  WEEK,
} from '../support/stores';

const CLEAN = { ok: true, problems: [] };

describe.each(ENGINES)('verify and rebuild on %s', (engine) => {
  async function seeded() {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.recordMany([
      ...times(3, CLICK),
      { ...KEY, signal: 'implicit_negative' },
      { ...KEY, signal: 'explicit_positive', actorId: 'a' },
      { ...KEY, signal: 'correction', actorId: 'a' },
      { ...KEY, signal: 'explicit_negative', actorId: 'a', at: START - 1 },
      { ...CLICK, targetId: 'healthy' },
    ]);
    await gate.applyFoldGate({ ...KEY, weight: 0.5 });
    const edit = (change) =>
      store.query(`update foldgate_keys set ${change} where target_id = 'doc'`);
    return { store, gate, edit };
  }

  test.each([
    [
      'positive_mass = 0.3000001',
      [['stateDiffers', /^the positive mass is 0.3000001, but the log gives 0.3/]],
    ],
    ['negative_mass = 0', [['stateDiffers', /^the negative mass is 0/]]],
    ['corrections = 2', [['stateDiffers', /correction votes is 2, but the log gives 1/]]],
    ['clamped_by_side = 1', [['countDiffers', /by sideShare is 1, but the log gives 0/]]],
    ['superseded = 0', [['countDiffers', /superseded rows is 0, but the log gives 1/]]],
    [
      'positive_mass = 1',
      [
        ['stateDiffers', /positive mass/],
        ['overCap', /1.6, above the cap of 1.5/],
      ],
    ],
    [
      `positive_mass = 0.6, positive_clock_ms = ${START - WEEK}`,
      [['stateDiffers', /positive clock is 604800000 ms behind/]],
    ],
    [
      `negative_mass = 0.05, negative_clock_ms = ${START + WEEK}`,
      [['clockAhead', /10080 minutes ahead/]],
    ],
  ])('catches and repairs %s', async (change, problems) => {
    const { gate, edit } = await seeded();
    expect(await gate.verify()).toEqual(CLEAN);
    await edit(change);
    expect(await gate.verify()).toEqual({
      ok: false,
      problems: problems.map(([kind, message]) => ({
        ...KEY,
        namespace: 'default',
        kind,
        message: expect.stringMatching(message),
      })),
    });

    expect(await gate.rebuild()).toEqual({ keys: 2, repaired: 1 });
    expect(await gate.verify()).toEqual(CLEAN);
    expect(await gate.posterior(KEY)).toMatchObject(
      near({ alpha: 1.3, beta: 3.1, implicitMass: 0.9 }),
    );
  });

  test.each([
    'delete from foldgate_votes',
    'update foldgate_votes set at_ms = 5',
    "update foldgate_votes set request_id = 'other'",
    "insert into foldgate_votes values (99, 1, 'actor:z', 2, 5, null, '', null, null, null)",
    'update foldgate_votes set recalled = null',
    'delete from foldgate_question_votes',
    'update foldgate_question_votes set upvotes = 4',
    "update foldgate_question_votes set fingerprint = 'other'",
  ])('catches and repairs %s', async (damage) => {
    const { store, gate } = await seeded();
    const rank = () => gate.rank(['x', 'doc'], { profileId: 'bot', id: String, query: 'any' });
    const before = await rank();
    await store.query(damage);
    expect((await gate.verify()).problems).toMatchObject([
      { ...KEY, kind: 'stateDiffers', message: expect.stringMatching(/standing votes/) },
    ]);
    expect(await gate.rebuild()).toEqual({ keys: 2, repaired: 1 });
    expect([await gate.verify(), await rank()]).toEqual([CLEAN, before]);
  });

  test.each([
    ['delete from foldgate_queries', ['events has lost its query', 'requests has lost its query']],
    ["update foldgate_events set trace = 'abc'", ['events has a damaged trace']],
    ['update foldgate_requests set ungraded = 0', ['requests has a wrong count']],
    [
      "insert into foldgate_old_serves values (1, 'default', 's', 9)",
      ['serves has lost its request'],
    ],
    ["insert into foldgate_queries (query) values ('stray')", ['queries belongs to no request']],
  ])('catches %s', async (damage, messages) => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.serve({ requestId: 'r', profileId: 'bot', query: 'how', targetIds: ['doc'] });
    await gate.used({ requestId: 'r', targetIds: ['doc'] });
    await store.query(damage);
    expect((await gate.verify()).problems).toEqual(
      messages.map((message) => ({
        kind: 'linkBroken',
        message: expect.stringContaining(message),
      })),
    );
  });

  test('does not blame a key for more than the cap, if its log holds that too', async () => {
    const { gate, edit } = await seeded();
    await gate.setPolicy({ explicitWeight: 0.5 });
    await edit('upvotes = 1');
    expect((await gate.verify()).problems).toMatchObject([{ kind: 'stateDiffers' }]);
  });

  test('allows for rounding in proportion to the mass, and for a little at any size', async () => {
    const store = newStore(engine);
    const gate = await store.open({ policy: { explicitWeight: 1e4 } });
    await gate.recordMany(
      [1e4, 1e-6].map((weight) => ({ ...CLICK, targetId: `t${weight}`, weight })),
    );
    await store.query(
      'update foldgate_keys set positive_mass = positive_mass * (1 - 1e-11) - 1e-11',
    );
    expect(await gate.verify()).toEqual(CLEAN);
  });

  test('catches a deleted log row, even one of no weight', async () => {
    const { store, gate } = await seeded();
    await store.query('delete from foldgate_events where outcome = 3');
    expect(await gate.verify()).toMatchObject({
      ok: false,
      problems: [{ kind: 'countDiffers', targetId: 'doc' }],
    });
  });

  test('catches a deleted key, and drops a key that has lost its whole log', async () => {
    const { store, gate } = await seeded();
    await store.query(
      "delete from foldgate_events where key_seq = (select seq from foldgate_keys where target_id = 'healthy')",
    );
    await store.query("delete from foldgate_keys where target_id = 'doc'");
    expect(await gate.rebuild()).toEqual({ keys: 1, repaired: 1 });
    expect(await store.rowCounts()).toMatchObject({ keys: 0 });
    expect(await gate.verify()).toEqual({
      ok: false,
      problems: [{ kind: 'keyMissing', message: expect.stringMatching(/^7 log rows/) }],
    });
  });

  test('reports a clock over 5 minutes ahead, which rebuild cannot mend if the log agrees', async () => {
    const { store, gate } = await seeded();
    store.clock.advance(-300_000);
    expect(await gate.verify()).toEqual(CLEAN);
    store.clock.advance(-1);
    expect((await gate.verify()).problems).toMatchObject(times(2, { kind: 'clockAhead' }));
    expect(await gate.rebuild()).toMatchObject({ repaired: 0 });
  });

  test('keeps the clock by which late events were admitted', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.recordMany([
      { ...CLICK, actorId: 'a' },
      ...times(100, { ...CLICK, at: START - 10 * WEEK }),
    ]);
    await gate.erase({ namespace: 'default', actorId: 'a' });
    expect(await gate.rebuild()).toMatchObject({ repaired: 0 });
    await store.query('update foldgate_keys set upvotes = 1');
    await gate.rebuild();
    expect(await gate.verify()).toEqual(CLEAN);
  });

  test('the cap holds on every read after a fast clock, an erase and a rebuild', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    const fast = await store.open({ clock: { now: () => START + 30 * DAY } });
    await fast.record({ ...CLICK, actorId: 'fast' });
    await gate.recordMany([...times(1000, CLICK), { ...KEY, signal: 'explicit_negative' }]);
    await gate.erase({ namespace: 'default', actorId: 'fast' });
    await gate.rebuild();

    const capped = near({ mean: 0.5, implicitMass: 1.5 });
    expect([
      await gate.posterior(KEY),
      (await gate.explain(KEY)).posterior,
      ...(await gate.top({ profileId: 'bot' })),
    ]).toMatchObject(times(3, capped));
    for (const query of [undefined, 'any']) {
      const ranked = await gate.rank(['x', 'doc'], { profileId: 'bot', id: String, query });
      expect(ranked).toMatchObject([{ item: 'x' }, { posterior: capped }]);
    }
    expect(await gate.record(CLICK)).toMatchObject({ reason: 'cap', ...near({ massAfter: 1.5 }) });
    expect(await gate.verify()).toEqual(CLEAN);
  });

  test.each([
    ['positive_mass = 1e308, negative_mass = 1e308, bare_mass = 1e308', 1.5, 3.5, 0.5],
    ['positive_mass = 2, negative_mass = 3, bare_mass = 1', 1.5, 3.75, 0.25],
    ['positive_mass = 50, negative_mass = -49, bare_mass = 0', 2.5, 3, 0],
  ])('the cap holds on a read of %s', async (change, alpha, beta, bare) => {
    const { gate, edit } = await seeded();
    await edit(change);
    expect(await gate.explain(KEY)).toMatchObject({
      posterior: near({ alpha, beta, implicitMass: 1.5 }),
      implicit: near({ bare }),
    });
  });

  test('reads no page of the log under a lock, and locks only damaged keys', async () => {
    const { store, edit } = await seeded();
    const container = await containerFor(store);
    const access = await container.getAsync(TOKENS.SqlAccess);
    const spies = [];
    (await container.rebind(TOKENS.SqlAccess)).toConstantValue({
      atomicUnit: (work) =>
        access.atomicUnit((unit) => {
          spies.push([
            jest.spyOn(unit.keys, 'lockWithRetired'),
            jest.spyOn(unit.log, 'pageOfKeys'),
          ]);
          return work(unit);
        }),
    });
    const [gate, other] = [await container.getAsync(TOKENS.FoldGate), await store.open()];
    await edit('folded = 1');
    let write;
    const onProgress = () => (write ??= other.record(CLICK));
    expect(await gate.rebuild({ onProgress })).toEqual({ keys: 2, repaired: 1 });
    await write;
    expect(spies.map((pair) => pair.map(({ mock }) => mock.calls))).toMatchObject([
      [[[[KEY]]], []],
    ]);
    expect(await gate.verify()).toEqual(CLEAN);
  });

  test('is exact when rows come and go between its steps', async () => {
    const { gate, edit } = await seeded();
    const writes = [];
    const meanwhile = (write) => ({ onProgress: () => writes.push(write()) });
    const vote = () =>
      gate.recordMany([CLICK, { ...KEY, signal: 'explicit_positive', actorId: 'a' }]);
    await gate.record({ ...CLICK, at: START - DAY, targetId: 'gone', actorId: 'b' });

    expect(await gate.verify(meanwhile(vote))).toEqual(CLEAN);
    expect(
      await gate.verify(meanwhile(() => gate.erase({ namespace: 'default', actorId: 'b' }))),
    ).toEqual(CLEAN);
    await Promise.all(writes);
    await edit('downvotes = 5');
    expect(await gate.rebuild(meanwhile(vote))).toMatchObject({ repaired: 1 });
    await Promise.all(writes);
    expect(await gate.verify()).toEqual(CLEAN);
  });

  test('stays exact beside a live writer, a prune and an erase', async () => {
    const store = emptyStore(engine);
    const [gate, other] = [await store.open(), await store.open()];
    const event = (index, at) => ({
      ...CLICK,
      targetId: `t${index % 1500}`,
      actorId: `a${index % 7}`,
      at,
      signal: index % 11 ? 'implicit_positive' : 'correction',
    });
    for (const age of [3, 2])
      await gate.recordMany(times(9000, (index) => event(index, START - age * DAY)));

    let isLive = true;
    const writer = (async () => {
      for (let index = 0; isLive; index++) await other.record(event(index, START));
    })();
    let isRemoving = true;
    const removal = Promise.all([
      other.prune({ before: START - 2 * DAY }),
      other.erase({ namespace: 'default', actorId: 'a1' }),
    ]).finally(() => (isRemoving = false));
    try {
      do {
        expect(await gate.verify()).toEqual(CLEAN);
        expect(await gate.rebuild()).toMatchObject({ repaired: 0 });
      } while (isRemoving);
    } finally {
      isLive = false;
      await Promise.all([writer, removal]);
    }
    expect(await gate.verify()).toEqual(CLEAN);
  });
});

test('verify covers more keys than it holds in memory at once, and lists at most 10,000 problems', async () => {
  const store = emptyStore();
  const gate = await store.open();
  for (const page of [0, 1, 2])
    await gate.recordMany(times(10_000, (index) => ({ ...CLICK, targetId: `${page}-${index}` })));
  await store.query(
    'update foldgate_keys set upvotes = 1 where seq in (1, 1000, 1001, 28671, 28672, 30000)',
  );
  const progress = [];
  expect((await gate.verify({ onProgress: (each) => progress.push(each) })).problems).toHaveLength(
    6,
  );
  const done = progress.map((each) => each.done);
  expect(done).toEqual(done.toSorted((a, b) => a - b));
  expect(done[0]).toBeLessThan(10_000);
  expect(progress.at(-1)).toEqual({ step: 'keys', done: 30_000, total: 30_000 });

  await store.query('update foldgate_keys set upvotes = 1, downvotes = 1, corrections = 1');
  expect((await gate.verify()).problems).toHaveLength(10_000);
});

describePostgres('a vote that commits late', () => {
  test.each(['verify', 'rebuild'])(
    'is seen by %s, though an erase evens the count',
    async (job) => {
      const store = newStore('postgres');
      const gate = await store.open();
      await gate.recordMany([CLICK, { ...CLICK, actorId: 'a' }]);
      const trx = await store.host().startTransaction().execute();
      await gate.within(trx).record({ ...KEY, signal: 'explicit_negative' });
      await gate.record({ ...CLICK, targetId: 'later' });

      // The job has added up the log by then, and its next transaction waits for all this.
      let meanwhile;
      const { query } = Client.prototype;
      const spy = jest.spyOn(Client.prototype, 'query');
      afterTest(() => spy.mockRestore());
      const onProgress = () =>
        spy.mockImplementationOnce(async function (...args) {
          const client = Object.assign(this, {
            query: (...more) => meanwhile.then(() => query.apply(client, more)),
          });
          meanwhile = trx
            .commit()
            .execute()
            .then(() => gate.erase({ namespace: 'default', actorId: 'a' }));
          void meanwhile.then(() => setImmediate(() => delete client.query));
          return client.query(...args);
        });
      expect(await gate[job]({ onProgress })).toMatchObject(
        job === 'verify' ? CLEAN : { repaired: 0 },
      );
      expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1.1, beta: 2.5 }));
    },
  );
});

test("verify and rebuild follow a voter's votes from one page of the log to the next", async () => {
  const store = emptyStore();
  const gate = await store.open();
  const votes = times(2003, (index) => ({
    ...KEY,
    signal: 'correction',
    actorId: `a${Math.floor(index / 3)}`,
    query: `q${index}`,
  }));
  await gate.recordMany(votes);
  expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  const before = await store.rowCounts();
  await store.query(
    'delete from foldgate_question_votes where fingerprint = (select max(fingerprint) from foldgate_question_votes)',
  );
  expect(await gate.rebuild()).toEqual({ keys: 1, repaired: 1 });
  expect(await store.rowCounts()).toEqual(before);
});
