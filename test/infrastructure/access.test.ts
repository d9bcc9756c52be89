import { readFile } from 'node:fs/promises';
import { setImmediate, setTimeout } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { enterUnit } from '../../infrastructure/access/nesting';
import { openInside } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import {
  ADAPTERS,
  afterTest,
  CLICK,
  DAY,
  EMPTY,
  failure,
  KEY,
  kindsOf,
  START,
  times,
} from '../support/stores';

const FULL_KEY = { ...KEY, namespace: 'default' };
const claim = { scorerRunId: 'run', serveLedgerId: 'serve' };

describe.each(ADAPTERS)('$adapter on $engine', ({ engine, writerQueue }) => {
  async function open(options = {}) {
    const store = emptyStore(engine);
    return Object.assign(await openInside(store, { writerQueue, ...options }), { store });
  }

  test.each([
    ['a timer', () => setTimeout(1)],
    ['an immediate', () => setImmediate()],
    ['a tick', () => new Promise((resolve) => process.nextTick(resolve))],
    ['a file', () => readFile(__filename)],
    ['nothing that ever comes', () => new Promise(() => {})],
  ])('rolls back a unit that waits for %s', async (_, wait) => {
    const { access, gate, store } = await open();
    const unit = access.atomicUnit(async ({ keys }) => {
      await keys.lock([FULL_KEY]);
      await wait();
      await keys.lock([{ ...FULL_KEY, targetId: 'afterwards' }]);
    });
    await expect(unit).rejects.toMatchObject(failure('UNIT_SUSPENDED'));
    await setTimeout(20);
    expect(await store.rowCounts()).toEqual(EMPTY);
    expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
  });

  test('refuses a unit inside a unit, but not one that arrives meanwhile', async () => {
    const { access, gate, store } = await open();
    let started;
    const bystander = new Promise((resolve) => (started = resolve)).then(() => gate.record(CLICK));
    const outer = access.atomicUnit(async ({ keys }) => {
      started();
      await keys.lock([{ ...FULL_KEY, targetId: 'outer' }]);
      await gate.record({ ...CLICK, targetId: 'inner' });
    });
    await expect(outer).rejects.toMatchObject(failure('NESTED_UNIT'));
    expect(await bystander).toMatchObject({ kind: 'folded' });
    expect(await store.rowCounts()).toEqual({ ...EMPTY, keys: 1, events: 1 });
  });

  test('takes a write that a unit has left for afterwards, while the next unit runs', async () => {
    const { access, gate } = await open();
    let nextHasBegun, leftOver;
    const begun = new Promise((resolve) => (nextHasBegun = resolve));
    await access.atomicUnit(async () => void (leftOver = begun.then(() => gate.record(CLICK))));
    await access.atomicUnit(({ keys }) => (nextHasBegun(), keys.find(FULL_KEY)));
    expect(await leftOver).toMatchObject({ kind: 'folded' });
  });

  test('refuses a write from inside the metadata callback', async () => {
    const { gate } = await open();
    let inner;
    await gate.applyFoldGateAndAppendEvent(
      CLICK,
      () => void (inner = gate.record(CLICK).catch((error) => error)),
    );
    expect(await inner).toMatchObject(failure('NESTED_UNIT'));
  });

  test('fails a unit whose work hid a failed statement', async () => {
    const { access, store } = await open();
    await store.refuse('insert', 'foldgate_keys', "new.target_id = 'bad'");
    const unit = access.atomicUnit(async ({ keys }) => {
      await keys.lock([FULL_KEY]);
      await keys.lock([{ ...FULL_KEY, targetId: 'bad' }]).catch(() => {});
    });
    await expect(unit).rejects.toMatchObject(failure('STORAGE', /refused/));
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test('leaves no claim when the append fails, and spares the other callers', async () => {
    const { gate, store } = await open();
    const allow = await store.refuse('insert', 'foldgate_events', "new.scorer_run_id = 'run'");
    const claimed = () => gate.applyFoldGateAndAppendEvent({ ...CLICK, claim });
    const results = await Promise.allSettled(
      times(9, (index) => (index === 4 ? claimed() : gate.record({ ...CLICK, targetId: 'other' }))),
    );

    expect(results.map((result) => result.reason?.code ?? result.value.kind)).toEqual([
      ...times(4, 'folded'),
      'STORAGE',
      ...times(4, 'folded'),
    ]);
    expect(await store.rowCounts()).toEqual({ ...EMPTY, keys: 1, events: 8 });
    await allow();
    expect(await claimed()).toMatchObject({ kind: 'folded', massBefore: 0 });
  });

  test('leaves no claim when the ledger grade fails, and a resent pass completes the rest', async () => {
    const { gate, store } = await open();
    const serves = await gate.serve({ profileId: 'bot', targetIds: ['a', 'b', 'c', 'd'] });
    const grade = (some) =>
      gate.grade({
        scorerRunId: 'run',
        grades: some.map(({ serveLedgerId }) => ({ serveLedgerId, grade: 'used' })),
      });
    const allow = await store.refuse('update', 'foldgate_requests', 'new.ungraded = 0');

    await grade(serves.slice(0, 2));
    await expect(grade(serves.slice(2))).rejects.toMatchObject(failure('STORAGE'));
    expect(await store.rowCounts()).toMatchObject({ claims: 2, events: 2, keys: 2 });
    await allow();
    expect(kindsOf(await grade(serves))).toEqual({ deduped: 2, folded: 2 });
  });

  test('never shows a reader uncommitted rows', async () => {
    const { access, gate } = await open();
    let read;
    const unit = access.atomicUnit(async ({ keys, settings }) => {
      const [{ keyId, state }] = await keys.lock([FULL_KEY]);
      const counts = { ...state.counts, folded: 1 };
      await keys.save(
        new Map([[keyId, { ...state, counts, votes: { ...state.votes, correction: 1 } }]]),
      );
      read = gate.posterior(KEY);
      for (let turn = 0; turn < 50; turn++) await settings.get();
      throw new Error('no commit');
    });
    await expect(unit).rejects.toThrow('no commit');
    expect(await read).toMatchObject({ beta: 1 });
  });

  test('writes in the order of the calls, and shares commits only with the queue', async () => {
    const batches = [];
    const { gate } = await open({ observer: { onBatch: (batch) => batches.push(batch.calls) } });
    await Promise.all(times(40, (index) => gate.record({ ...CLICK, metadata: index })));
    expect((await gate.history(KEY)).events.map(({ metadata }) => metadata)).toEqual(
      times(40, (index) => 39 - index),
    );
    expect(batches).toEqual(writerQueue ? [40] : times(40, 1));
  });

  test('answers calls on one request as if each came by itself', async () => {
    const { gate, store } = await open();
    const request = { profileId: 'bot', targetIds: ['a', 'b'] };
    await gate.serve({ ...request, requestId: 'old', at: START - 2 * DAY });
    await store.query(`update foldgate_settings set retained_from_ms = ${START - DAY}`);
    const used = (requestId, targetId) => gate.used({ requestId, targetIds: [targetId] });
    const answers = await Promise.allSettled([
      ...times(2, () => used('old', 'a')),
      used('new', 'a'),
      gate.serve({ ...request, requestId: 'new' }).then(() => []),
      ...['a', 'b', 'b'].map((targetId) => used('new', targetId)),
    ]);
    expect(answers.map(({ value, reason }) => reason?.code ?? kindsOf(value))).toEqual([
      ...times(2, 'BEFORE_RETENTION'),
      'NOT_FOUND',
      {},
      ...times(2, { folded: 1 }),
      { deduped: 1 },
    ]);
  });

  test('reports how many events each commit carried', async () => {
    const counts = [];
    const { gate } = await open({ observer: { onBatch: ({ events }) => counts.push(events) } });
    await gate.serve({ requestId: 'r', profileId: 'bot', targetIds: times(7, String) });
    await gate.used({ requestId: 'r', targetIds: ['1'] });
    await gate.vote({ requestId: 'r', signal: 'correction' });
    expect(counts).toEqual([7, 2, 7]);
  });

  test('finishes pending calls on close, and refuses later ones', async () => {
    const { gate, store } = await open();
    const pending = times(300, (index) => gate.record({ ...CLICK, targetId: `t${index}` }));
    const closing = gate.close();
    await expect(gate.record(CLICK)).rejects.toMatchObject(failure('CLOSED'));
    await expect(gate.posterior(KEY)).rejects.toMatchObject(failure('CLOSED'));
    await Promise.all([closing, gate[Symbol.asyncDispose]()]);
    expect(await store.rowCounts()).toMatchObject({ events: 300 });
    expect(kindsOf(await Promise.all(pending))).toEqual({ folded: 300 });
  });

  test('the adapter itself finishes its units on close, and refuses later ones', async () => {
    const { access, gate } = await open();
    const outcomes = [];
    void gate.record(CLICK).then((outcome) => outcomes.push(outcome));
    await access.close();
    expect(outcomes).toMatchObject([{ kind: 'folded' }]);
    await expect(access.atomicUnit(async () => {})).rejects.toMatchObject(failure('CLOSED'));
  });

  test('waits for a lock off the event loop, and gives up at the deadline', async () => {
    const { gate, store } = await open({ lockTimeoutMs: 300 });
    const holder = await store.host().startTransaction().execute();
    await gate.within(holder).record(CLICK);

    const waiting = Promise.allSettled(times(3, () => gate.record(CLICK)));
    expect(await Promise.race([waiting, setTimeout(10, 'the timer ran')])).toBe('the timer ran');
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1 });
    expect(await waiting).toMatchObject(
      times(3, { reason: { ...failure('BUSY', /within/), retryable: true } }),
    );

    const next = gate.record(CLICK);
    await holder.commit().execute();
    expect(await next).toMatchObject({ kind: 'folded', massBefore: 0.1 });
  });

  test.each(['record', 'posterior'])(
    "lets the host's work run again and again during a loop of %s calls",
    async (method) => {
      const { gate } = await open();
      let turns = 0;
      const countTurns = () => ++turns < 5 && void setImmediate().then(countTurns);
      countTurns();
      for (let calls = 0; calls < 1000 && turns < 5; calls++)
        await gate[method](method === 'record' ? CLICK : KEY);
      expect(turns).toBe(5);
    },
  );

  test("lets the host's work run before and after the read for many rankings", async () => {
    const inside = await open();
    const rank = () => inside.gate.rank(['doc'], { profileId: 'bot', id: String });
    await rank();
    const order = [];
    const hostWork = () => void setImmediate().then(() => order.push('host'));
    inside.intercept = (_, send) => {
      inside.intercept = (_, send) => send();
      order.push('read');
      hostWork();
      return send();
    };
    hostWork();
    await Promise.all(times(20, rank));
    expect(order).toEqual(['host', 'read', 'host']);
  });
});

test('a unit is still watched for writes after another that ran beside it has ended', async () => {
  const gate = await emptyStore().open();
  const first = enterUnit(() => setImmediate().then(() => gate.record(CLICK)));
  enterUnit(() => {}).leave();
  await expect(first.result.finally(first.leave)).rejects.toMatchObject(failure('NESTED_UNIT'));
});

test.each([true, false])(
  'a full queue refuses at once, with writerQueue %s',
  async (writerQueue) => {
    const store = emptyStore();
    const gate = await store.open({ writerQueue });
    const accepted = times(10, () => gate.recordMany(times(10_000, CLICK)));
    await expect(gate.record(CLICK)).rejects.toMatchObject({
      ...failure('QUEUE_FULL'),
      retryable: true,
    });
    await Promise.all(accepted);
    await gate.record(CLICK);
    expect(await gate.stats()).toMatchObject({ events: 100_001 });
  },
);

test.each([true, false])(
  'a SQLite unit holds the write lock before it reads, with writerQueue %s',
  async (writerQueue) => {
    const store = emptyStore();
    const { access } = await openInside(store, { writerQueue });
    const rival = new Sqlite(store.options.database, { timeout: 0 });
    afterTest(() => rival.close());
    await access.atomicUnit(async ({ keys }) => {
      await keys.find(FULL_KEY);
      expect(() => rival.exec('begin immediate; commit')).toThrow('database is locked');
    });
  },
);
