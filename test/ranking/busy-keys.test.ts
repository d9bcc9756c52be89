import { emptyStore } from '../support/empty-stores';
import {
  afterTest,
  CLICK,
  DAY,
  ENGINES,
  KEY,
  newStore,
  START,
  times,
  WEEK,
} from '../support/stores';

const namespace = 'default';
const clicks = (count, query, more) =>
  times(count, (index) => ({ ...CLICK, query, actorId: `${query} ${index}`, ...more }));
const scoresOf = async (gate) => {
  const rank = (query) =>
    gate.rank(['other', 'doc'], { profileId: 'bot', id: String, score: () => 1, query });
  const ranked = [...(await rank('reset password')), ...(await rank('late parcel'))];
  return ranked.map(({ item, score }) => [item, score]);
};

describe.each(ENGINES)('on %s, a gate that has ranked a busy key before', (engine) => {
  test.each([
    ['a new event', (gate) => gate.recordMany(clicks(1, 'late parcel'))],
    ['a late event', (gate) => gate.recordMany(clicks(1, 'late parcel', { at: START - 3 * DAY }))],
    ['a prune', (gate) => gate.prune({ before: START - DAY })],
    [
      'one event lost and another gained',
      async (gate) => {
        await gate.erase({ namespace, actorId: 'early' });
        await gate.recordMany(clicks(1, 'late parcel', { at: START - DAY }));
      },
    ],
    [
      'an erase of the key, and as many new events',
      async (gate) => {
        await gate.erase({ namespace, ...KEY });
        await gate.recordMany(clicks(11, 'late parcel'));
      },
    ],
    ['time enough to forget', (_, clock) => clock.advance(52 * WEEK - DAY)],
    ['a shorter half-life', (_, __, own) => own.setPolicy({ halfLifeMs: DAY / 8 })],
  ])('ranks as a new gate does after %s', async (_, change) => {
    const store = emptyStore(engine);
    const [gate, writer] = [await store.open(), await store.open()];
    await writer.recordMany([
      ...clicks(1, 'reset password', { at: START - 2 * DAY, actorId: 'early' }),
      ...clicks(10, 'reset password'),
    ]);
    const before = await scoresOf(gate);
    await change(writer, store.clock, gate);
    const after = await scoresOf(gate);
    expect(after).not.toEqual(before);
    expect(after).toEqual(await scoresOf(await store.open()));
  });

  test('ranks with what is stored after a backup was restored under it', async () => {
    const store = newStore(engine);
    const gate = await store.open();
    await gate.recordMany(clicks(10, 'reset password'));
    const tables = ['keys', 'events', 'queries'];
    for (const name of tables)
      await store.query(`create table backup_${name} as select * from foldgate_${name}`);
    const last = { ...CLICK, query: 'something else' };
    await gate.recordMany([...clicks(3, 'reset password', { actorId: 'a' }), last]);
    await scoresOf(gate);

    for (const name of tables) {
      await store.query(`delete from foldgate_${name}`);
      await store.query(`insert into foldgate_${name} select * from backup_${name}`);
    }
    if (engine === 'postgres') await store.query("select setval('foldgate_events_seq_seq', 10)");
    await gate.recordMany([...clicks(3, 'late parcel'), last]);
    expect(await scoresOf(gate)).toEqual(await scoresOf(await store.open()));
  });

  test('remembers further back once the half-life is longer', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.recordMany(clicks(10, 'reset password', { at: START - 53 * WEEK }));
    await gate.recordMany(clicks(1, 'late parcel'));
    await scoresOf(gate);
    await gate.setPolicy({ halfLifeMs: 4 * WEEK });
    expect(await scoresOf(gate)).toEqual(await scoresOf(await store.open()));
  });

  test("forgets what a host's savepoint has rolled back", async () => {
    const store = emptyStore(engine);
    const kysely = store.host();
    const gate = await store.open({ database: { kysely, engine } });
    const trx = await kysely.startTransaction().execute();
    afterTest(() => trx.rollback().execute());
    const inside = gate.within(trx);
    await store.query('savepoint mine', trx);
    await inside.recordMany(clicks(10, 'reset password'));
    expect((await scoresOf(inside)).map(([item]) => item)).toEqual([
      'doc',
      'other',
      'other',
      'doc',
    ]);
    await store.query('rollback to savepoint mine', trx);
    await inside.recordMany(clicks(10, 'late parcel'));
    expect((await scoresOf(inside)).map(([item]) => item)).toEqual([
      'other',
      'doc',
      'doc',
      'other',
    ]);
  });
});
