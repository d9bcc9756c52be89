import { setImmediate, setTimeout } from 'node:timers/promises';
import { FoldGateError } from '../../domain/fold-gate-error';
import { Patience } from '../../infrastructure/access/patience';
import { WriterQueueAccess } from '../../infrastructure/access/writer-queue';
import { busy, commitUnknown } from '../../infrastructure/sql/errors';
import { afterTest, failure, times } from '../support/stores';

const MB = 1024 * 1024;

/** The writer queue on a scripted database, which can fail in ways that a real one does only by chance. */
function scripted({ lockTimeoutMs = 60_000, ownsTransactions = true } = {}) {
  const db = { held: new Set(), attempts: [], commits: [], batches: [], refusal: undefined };
  let waitMs;
  const transactions = {
    lockTimeoutMs,
    driver: { ownsTransactions },
    async attempt(_, ms, work) {
      await setImmediate();
      if (db.refusal) throw db.refusal;
      waitMs = ms;
      return work({ lockedAtMs: performance.now() });
    },
  };
  const access = new WriterQueueAccess(transactions, (batch) => db.batches.push(batch));
  afterTest(() => (db.held.clear(), (db.refusal = undefined), access.close()));

  async function runTogether(_, calls) {
    const names = calls.map(({ name }) => name);
    db.attempts.push({ names, waitMs });
    for (const { delayMs, error, locks } of calls) {
      if (delayMs) await setTimeout(delayMs);
      if (error) throw error;
      if (locks.some((lock) => db.held.has(lock))) throw busy('held');
    }
    db.commits.push(names);
    return names;
  }
  function write(name, { locks = [`own\0${name}`], size = 1, bytes, ...more } = {}) {
    const call = { name, locks, ...more };
    const share = { call, size, bytes, runTogether, locksOf: () => locks, ...more.share };
    return access.atomicUnit(async (unit) => (await runTogether(unit, [call]))[0], share);
  }
  return { db, access, write };
}

const codesOf = async (calls) =>
  (await Promise.allSettled(calls)).map(({ value, reason }) => reason?.code ?? value);

describe('a group', () => {
  test.each([
    ['1,000 events', [600, 400, 1, 5000, 1].map((size) => ({ size }))],
    ['4 MiB', [3 * MB, MB, 1, 9 * MB, 1].map((bytes) => ({ bytes }))],
  ])('holds at most %s, unless one call is larger', async (_, loads) => {
    const { db, write } = scripted();
    await Promise.all(loads.map((load, index) => write(index, load)));
    expect(db.commits).toEqual([[0, 1], [2], [3], [4]]);
  });

  test('holds only calls that can run together', async () => {
    const { db, access, write } = scripted();
    const alone = () => access.atomicUnit(async () => db.commits.push(['alone']));
    const other = { share: { runTogether() {} } };
    await Promise.all([alone(), alone(), write(0), write(1), write(2, other), write(3), alone()]);
    expect(db.commits).toEqual([['alone'], ['alone'], [0, 1], [2], [3], ['alone']]);
    await Promise.all([write(4), write(5, other)]);
    expect(db.commits.slice(-2)).toEqual([[4], [5]]);
  });

  test('is reported with what still waits behind it', async () => {
    const { db, write } = scripted();
    const startMs = performance.now();
    await Promise.all([write(0, { size: 999, delayMs: 5 }), write(1), write(2, { size: 7 })]);
    expect(db.batches).toMatchObject([
      { calls: 2, events: 1000, queueDepth: 7 },
      { calls: 1, events: 7, queueDepth: 0 },
    ]);
    const [{ lockWaitMs, durationMs }] = db.batches;
    const spans = [0, lockWaitMs, durationMs, performance.now() - startMs];
    expect(spans.toSorted((a, b) => a - b)).toEqual(spans);
  });

  test('with one failing call is halved, and the others commit in order', async () => {
    const { db, write } = scripted();
    const error = new FoldGateError('STORAGE', 'no');
    const codes = await codesOf(times(64, (index) => write(index, index === 9 ? { error } : {})));
    expect(codes).toEqual(times(64, (index) => (index === 9 ? 'STORAGE' : index)));
    expect(db.commits.flat()).toEqual(codes.filter((code) => code !== 'STORAGE'));
    expect(db.attempts).toHaveLength(1 + 2 * Math.log2(64));
  });

  test.each([
    ['an outage', new FoldGateError('STORAGE', 'down', { retryable: true })],
    ['a commit in doubt', commitUnknown('lost')],
  ])('is not tried again after %s, and the next group is', async (_, error) => {
    const { db, write } = scripted();
    const calls = [write(0, { error }), write(1), write(2, { size: 1000 })];
    expect(await codesOf(calls)).toEqual([error.code, error.code, 2]);
    expect(db.attempts).toHaveLength(2);
  });

  test("is not tried again in a host's transaction that is busy", async () => {
    const { db, write } = scripted({ ownsTransactions: false });
    db.held.add('own\0a');
    expect(await codesOf([write('a')])).toEqual(['BUSY']);
  });
});

describe('the line', () => {
  test.each([
    ['size', 100_000],
    ['bytes', 64 * MB],
  ])('takes calls up to a %s of %d, and has that room again afterwards', async (field, most) => {
    const { write } = scripted();
    const fill = () => [most - 1, 1, 1].map((load, index) => write(index, { [field]: load }));
    expect(await codesOf(fill())).toEqual([0, 1, 'QUEUE_FULL']);
    expect(await codesOf(fill())).toEqual([0, 1, 'QUEUE_FULL']);
  });

  test('keeps its order while the whole database is busy', async () => {
    const { db, write } = scripted();
    db.refusal = busy('locked');
    const calls = [write(0, { size: 1000 }), write(1)];
    await setTimeout(20);
    db.refusal = undefined;
    await Promise.all(calls);
    expect(db.commits).toEqual([[0], [1]]);
  });

  test.each([
    ['an outage', new FoldGateError('STORAGE', 'down', { retryable: true }), 'STORAGE'],
    ['a commit in doubt', commitUnknown('lost'), 'BUSY'],
    ["one call's failure", new FoldGateError('STORAGE', 'no'), 'behind'],
  ])('answers a call that is overdue behind %s', async (_, error, answer) => {
    const { write } = scripted({ lockTimeoutMs: 10 });
    const calls = [write('first', { size: 1000, delayMs: 30, error }), write('behind')];
    expect(await codesOf(calls)).toEqual([error.code, answer]);
  });

  test('does not count the time in which it was moving', async () => {
    const { write } = scripted({ lockTimeoutMs: 250 });
    const error = new FoldGateError('STORAGE', 'down', { retryable: true });
    const calls = [{ delayMs: 300 }, { error }, {}].map((more, index) =>
      write(index, { size: 1000, ...more }),
    );
    expect(await codesOf(calls)).toEqual([0, 'STORAGE', 2]);
  });

  test('gathers the callers that it has just answered into one group again', async () => {
    const { db, write } = scripted();
    const caller = async (name) => {
      for (let round = 0; round < 3; round++) await write(name).then().then().then();
    };
    await Promise.all(times(4, caller));
    expect(db.commits).toEqual(times(3, [0, 1, 2, 3]));
  });

  test('refuses a unit once it is closed', async () => {
    const { access, write } = scripted();
    await access.close();
    await expect(write(0)).rejects.toMatchObject(failure('CLOSED'));
  });
});

describe('beside a held lock', () => {
  const HELD = { locks: ['shop\0held'] };
  function holding(options) {
    const line = scripted(options);
    line.db.held.add('shop\0held');
    return line;
  }

  test('its callers wait in their order, and closing waits for them', async () => {
    const { db, access, write } = holding();
    void write('a', { ...HELD, size: 999 });
    const free = [write(0), write(1, { size: 1000 })];
    void write('b', HELD);
    await Promise.all(free);
    void write('c', HELD);
    await write(2);
    expect(db.commits).toEqual([[0], [1], [2]]);
    db.held.clear();
    await access.close();
    expect(db.commits.slice(3).flat()).toEqual(['a', 'b', 'c']);
  });

  test('other namespaces are split off first, and only the first try waits long', async () => {
    const { db, write } = holding();
    void write('held', HELD);
    const inShop = times(4, (index) => write(index, { locks: [`shop\0${index}`] }));
    await Promise.all([...inShop, write('x'), write('y')]);
    expect(db.commits[0]).toEqual(['x', 'y']);
    expect(db.attempts[1].waitMs).toBeLessThan(db.attempts[0].waitMs / 10);
  });

  test('a later call that needs it and more is tried apart from its group', async () => {
    const { db, write } = holding();
    // Its slow tries keep the side lane's only call in flight nearly all the time.
    void write('held', { ...HELD, delayMs: 50 });
    await write('first');
    await setTimeout(70);
    db.attempts.length = 0;
    void write('both', { locks: ['shop\0more', ...HELD.locks] });
    await Promise.all([write(0), write(1)]);
    await write(2);
    const tries = db.attempts.filter(({ names }) => !names.includes('held'));
    expect(tries.slice(0, 2).map(({ names }) => names)).toEqual([[0, 1], ['both']]);
    expect(tries[1].waitMs).toBeLessThan(tries[0].waitMs);
  });

  test('its callers give up at their deadline, and the others go on', async () => {
    const { db, write } = holding({ lockTimeoutMs: 30 });
    expect(await codesOf([write('a', HELD), write(0)])).toEqual(['BUSY', 0]);
    await setTimeout(20);
    db.held.clear();
    await Promise.all([write('b', HELD), write(1)]);
    expect(db.commits.at(-1)).toEqual(['b', 1]);
  });

  test('calls that do not name their locks do not wait for each other', async () => {
    const { write } = holding();
    const share = { locksOf: undefined };
    void write('held', { ...HELD, share });
    expect(await write('free', { share })).toBe('free');
  });
});

test('patience grows with the waits that ended well, and fades again', () => {
  const patience = new Patience();
  const waits = () => [
    ...[patience.inMainLane(0), patience.inMainLane(1)],
    ...[patience.inSideLane(2), patience.inSideLane(1000), patience.probeMs],
  ];
  const usual = waits();
  const [alone, besideHeld, fewLanes, manyLanes, probe] = usual;
  expect([alone > besideHeld, fewLanes > manyLanes, manyLanes > probe]).toEqual([true, true, true]);

  patience.noteWait(1000);
  expect(Math.min(...waits())).toBeGreaterThan(800);
  expect(patience.inMainLane(0)).toBeGreaterThan(1000);
  times(100, () => patience.noteWait(0));
  expect(waits()).toEqual(usual);
});
