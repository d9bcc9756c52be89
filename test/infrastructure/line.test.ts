import { setImmediate, setTimeout } from 'node:timers/promises';
import { FoldGateError } from '../../domain/fold-gate-error';
import { Blocked } from '../../domain/ports/sql-access';
import { WriterQueueAccess } from '../../infrastructure/access/writer-queue';
import { busy, commitUnknown } from '../../infrastructure/sql/errors';
import { TurnQueue } from '../../infrastructure/sql/turn-queue';
import { afterTest, failure, times } from '../support/stores';

const MB = 1024 * 1024;

/** The writer queue on a scripted database, which can fail in ways that a real one does only by chance. */
function scripted({ lockTimeoutMs = 60_000, ownsTransactions = true } = {}) {
  const db = { held: new Set(), attempts: [], commits: [], batches: [], refusal: undefined };
  let waitMs;
  const transactions = {
    lockTimeoutMs,
    driver: { ownsTransactions },
    turns: new TurnQueue(),
    async attempt(_, ms, work) {
      await setImmediate();
      if (db.refusal) throw db.refusal;
      waitMs = ms;
      return work({ lockedAtMs: performance.now() });
    },
  };
  const access = new WriterQueueAccess(transactions, (batch) => db.batches.push(batch));
  afterTest(() => (db.held.clear(), (db.refusal = undefined), access.close()));

  /** A call needs its `keys`, which a unit can leave out, and its `lock`, which it cannot. */
  async function runTogether(_, calls, { heldKeys = new Set(), skipsLocked } = {}) {
    db.attempts.push({ names: calls.map(({ name }) => name), waitMs });
    const results = [];
    for (const { name, delayMs, error, keys, lock } of calls) {
      if (delayMs) await setTimeout(delayMs);
      if (error) throw error;
      const key = keys.find((each) => heldKeys.has(each) || (skipsLocked && db.held.has(each)));
      if (!key && [...keys, lock].some((each) => db.held.has(each))) throw busy('held');
      results.push(key ? new Blocked(key) : name);
    }
    const names = results.filter((result) => !(result instanceof Blocked));
    if (names.length > 0) db.commits.push(names);
    return results;
  }
  function write(name, { keys = [`own ${name}`], size = 1, bytes, ...more } = {}) {
    const call = { name, keys, ...more };
    const work = async (unit) => (await runTogether(unit, [call]))[0];
    return access.atomicUnit(work, { work, call, size, bytes, runTogether, ...more.batchable });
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
    const other = { batchable: { runTogether() {} } };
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
    db.held.add('own a');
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
  const HELD = { keys: ['held'] };
  function holding(options) {
    const line = scripted(options);
    line.db.held.add('held');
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

  test('it is waited for once, however many calls need it', async () => {
    const { db, write } = holding();
    times(3, (index) => write(`held ${index}`, { ...HELD, size: 999 }));
    await Promise.all([write(0), write(1, { size: 1000 })]);
    const inMain = db.attempts.filter(({ names }) => names.join() !== 'held 0');
    expect(inMain.map(({ names }) => names)).toEqual([['held 1'], ['held 2', 0], [1]]);
    expect(db.attempts[1].waitMs).toBe(1);
  });

  test('a call that needs two held keys waits for each in turn', async () => {
    const { db, write } = holding();
    db.held.add('other');
    const both = write('both', { keys: ['held', 'other'] });
    const one = write('one', HELD);
    await write(0);
    db.held.delete('held');
    await one;
    db.held.delete('other');
    await both;
    expect(db.commits).toEqual([[0], ['one'], ['both']]);
  });

  test('its callers give up at their deadline, and the others go on', async () => {
    const { db, write } = holding({ lockTimeoutMs: 30 });
    expect(await codesOf([write('a', HELD), write(0)])).toEqual(['BUSY', 0]);
    await setTimeout(20);
    db.held.clear();
    await Promise.all([write('b', HELD), write(1)]);
    expect(db.commits.at(-1)).toEqual(['b', 1]);
  });

  test('a group that waits for something other than a key is halved aside', async () => {
    const { db, write } = holding({ lockTimeoutMs: 0 });
    const calls = times(8, (index) => write(index, { size: 125, lock: index === 5 && 'held' }));
    expect(await codesOf([...calls, write('behind')])).toEqual([
      0,
      1,
      2,
      3,
      4,
      'BUSY',
      6,
      7,
      'behind',
    ]);
    expect(db.commits[0]).toEqual(['behind']);
  });

  test('calls that all wait for such a lock end without being tried one by one', async () => {
    const { db, write } = holding({ lockTimeoutMs: 0 });
    const slow = { lock: 'held', delayMs: 1 };
    expect(await codesOf(times(1000, (index) => write(index, slow)))).toEqual(times(1000, 'BUSY'));
    expect(db.attempts.length).toBeLessThan(1000);
  });

  test('so do those that queue behind them, and were never tried', async () => {
    const { db, write } = holding({ lockTimeoutMs: 0 });
    const large = { lock: 'held', size: 1000, delayMs: 20 };
    expect(await codesOf(times(100, (index) => write(index, large)))).toEqual(times(100, 'BUSY'));
    expect(db.attempts.length).toBeLessThan(100);
  });
});
