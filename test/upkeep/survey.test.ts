import { rangeOf } from '../../domain/upkeep/key-check';
import { rebuild } from '../../domain/upkeep/rebuild';
import { verify } from '../../domain/upkeep/verify';
import { ManualTransactionAccess } from '../../infrastructure/access/manual-transaction';
import { newCaches, readAccess } from '../../infrastructure/access/reads';
import { Database } from '../../infrastructure/database/database';
import { parseOptions } from '../../src/input/options';
import { emptyStore } from '../support/empty-stores';
import { afterTest, CLICK, DAY, KEY, START, times } from '../support/stores';

const namespace = 'default';
const VOTE = { ...KEY, signal: 'correction', actorId: 'voter' };
const CLEAN = { ok: true, problems: [] };

/** A job whose every read can be preceded by another process's write, and whose log reads are seen. */
async function watched(events) {
  const store = emptyStore();
  const gate = await store.open();
  await gate.recordMany(events);
  const database = await Database.open(parseOptions(store.options).database);
  afterTest(() => database.close());
  const { transactions } = database;
  const watch = { reads: 0, rowsRead: 0, keysRead: [], before() {}, isVisible: () => true };

  const real = readAccess(transactions, newCaches());
  const spied = (mode) => async (work) => {
    await watch.before(watch.reads++);
    return real[mode]((readers) => {
      const [pageOfKeys, inRange] = [readers.log.pageOfKeys, readers.keys.inRange];
      readers.log.pageOfKeys = async (...args) => {
        const page = await pageOfKeys.apply(readers.log, args);
        watch.rowsRead += page.rows.length;
        return { ...page, rows: page.rows.filter(watch.isVisible) };
      };
      readers.keys.inRange = async (range) => {
        const keys = await inRange.call(readers.keys, range);
        watch.keysRead.push(keys.length);
        return keys;
      };
      return work(readers);
    });
  };
  const reads = { ...real, read: spied('read'), snapshot: spied('snapshot') };
  const access = new ManualTransactionAccess(transactions);
  return { store, gate, watch, job: { access, reads, clock: store.clock, report() {} } };
}

test.each([
  ['a vote', (gate) => gate.record({ ...VOTE, signal: 'explicit_positive' })],
  ['an erase', (gate) => gate.erase({ namespace, targetId: 'doc' })],
  ['a new key', (gate) => gate.record({ ...CLICK, targetId: 'new' })],
  ['a new half-life', (gate) => gate.setPolicy({ halfLifeMs: DAY })],
])(
  'verify reports just the damaged keys, in order, with %s before any one of its reads',
  async (_, change) => {
    const old = { ...CLICK, at: START - 2 * DAY };
    const events = [
      { ...old, targetId: 'first' },
      { ...CLICK, targetId: 'first' },
      old,
      CLICK,
      VOTE,
      { ...CLICK, targetId: 'last' },
    ];
    for (let position = 0, hasChanged = true; hasChanged; position++) {
      const { store, gate, watch, job } = await watched(events);
      await store.query("update foldgate_keys set upvotes = 1 where target_id <> 'doc'");
      hasChanged = false;
      watch.before = async (read) => {
        // A lost row makes the job add that key up a second time.
        if (read === 3) await gate.prune({ before: START - DAY });
        if (read === position) hasChanged = (await change(gate), true);
      };
      expect((await verify(job)).problems).toMatchObject([
        { targetId: 'first' },
        { targetId: 'last' },
      ]);
    }
  },
);

test.each([CLICK, VOTE])(
  'a $signal that commits after later rows is no false alarm',
  async (event) => {
    const { gate, watch, job } = await watched([CLICK]);
    watch.before = async (read) => {
      if (read === 2) await gate.record(event);
      watch.isVisible = ({ eventId }) => read !== 2 || eventId === 1;
    };
    expect(await verify(job)).toEqual(CLEAN);
  },
);

test('the log is read once, though keys are damaged or gain rows meanwhile', async () => {
  const { store, gate, watch, job } = await watched([
    ...times(9, CLICK),
    { ...CLICK, targetId: 'damaged' },
  ]);
  await store.query("update foldgate_keys set folded = 7 where target_id = 'damaged'");
  await gate.erase({ namespace, eventId: '1' });
  watch.before = (read) => read === 3 && gate.record(VOTE);
  expect((await verify(job)).problems).toMatchObject([{ targetId: 'damaged' }]);
  expect(watch.rowsRead).toBe(10);
});

test('no transaction compares more than 1,000 keys', async () => {
  const { watch, job } = await watched(
    times(2100, (index) => ({ ...CLICK, targetId: `t${index}` })),
  );
  expect(await rebuild(job)).toEqual({ keys: 2100, repaired: 0 });
  // Once for their masses, and once for their votes.
  expect(watch.keysRead).toEqual([1000, 1000, 1000, 1000, 100, 100]);
});

test('a failed read ends the job', async () => {
  const { watch, job } = await watched([CLICK]);
  watch.before = (read) => read === 2 && Promise.reject(new Error('gone'));
  await expect(verify(job)).rejects.toThrow('gone');
});

test('a range covers its keys, in whatever order they come', () => {
  expect(rangeOf([10, 2, 30, 9].map((keyId) => ({ keyId })))).toEqual({ after: 1, through: 30 });
});
