import { PostgresDriver } from '../../infrastructure/engines/postgres/driver';
import {
  afterTest,
  DAY,
  describePostgres,
  near,
  IS_SOAKING,
  newStore,
  seeded,
  START,
  times,
} from '../support/stores';
import { Model } from './model';

const ROUNDS = IS_SOAKING ? 400 : 30;
const SEED = Number(process.env.FOLDGATE_SEED ?? 20250101);
const SIGNALS = ['implicit_positive', 'implicit_negative', 'explicit_negative', 'correction'];
const PLACE = { namespace: 'default', profileId: 'p' };

/** A gate that calls `between` before it begins each transaction, and waits for that. */
async function pausingGate(store, between) {
  const { transact } = PostgresDriver.prototype;
  const spy = jest.spyOn(PostgresDriver.prototype, 'transact');
  afterTest(() => spy.mockRestore());
  const gate = await store.open();
  const [own] = spy.mock.contexts;
  spy.mockImplementation(async function (mode, ...rest) {
    if (this === own) await between(mode);
    return transact.call(this, mode, ...rest);
  });
  return gate;
}

describePostgres('upkeep between writers whose commits come out of order', () => {
  test('agrees with the model', async () => {
    const store = newStore('postgres');
    const [gate, host, model, next] = [await store.open(), store.host(), new Model(), seeded(SEED)];
    const pick = (items) => items[next(items.length)];
    let targetIds = [];
    /** Uncommitted writes, by the target that each has locked. */
    const held = new Map();
    afterTest(() => Promise.all([...held.values()].map(({ trx }) => trx.rollback().execute())));

    const eventOn = (targetId) => ({
      ...PLACE,
      targetId,
      signal: pick(SIGNALS),
      actorId: pick(['x', 'y', 'z']),
      at: START - next(3) * DAY,
    });
    const release = async (targetId) => {
      const { trx, event } = held.get(targetId) ?? {};
      if (!held.delete(targetId)) return;
      await trx.commit().execute();
      model.write([event], START);
    };
    const releaseAll = async () => {
      while (held.size > 0) await release(pick([...held.keys()]));
    };
    const write = async (targetId) => {
      const event = eventOn(targetId);
      await gate.record(event);
      model.write([event], START);
    };
    const hold = async (targetId) => {
      const [trx, event] = [await host.startTransaction().execute(), eventOn(targetId)];
      held.set(targetId, { trx, event });
      await gate.within(trx).record(event);
    };
    const erase = async (targetId) => {
      const selector = { ...PLACE, targetId, actorId: pick(['x', 'y', 'z']) };
      await gate.erase(selector);
      model.erase(selector);
    };
    const move = async (from) => {
      const to = [pick([[], [from], [pick(targetIds)], [from, pick(targetIds)]])].flat();
      for (const targetId of to) await release(targetId);
      const input = { ...PLACE, moves: [{ from, to }] };
      await (to.length > 0 ? gate.move(input) : gate.reset({ ...PLACE, targetIds: [from] }));
      model.move(input, START);
    };
    const step = async (actions) => {
      const targetId = pick(targetIds);
      await release(targetId);
      await pick(actions)(targetId);
    };

    const job = await pausingGate(store, async (mode) => {
      for (let count = targetIds.length && next(3); count > 0; count--)
        await step([write, hold, erase, erase, move]);
      // A repair would wait for these locks.
      if (mode === 'write') await releaseAll();
    });

    for (let round = 0; round < ROUNDS; round++) {
      targetIds = times(4, (index) => `t${round}-${index}`);
      for (const targetId of [...targetIds, ...targetIds]) await write(targetId);
      for (const targetId of targetIds.slice(1)) await hold(targetId);
      await write(targetIds[0]);

      if (round % 3 === 0) expect(await job.verify()).toEqual({ ok: true, problems: [] });
      else if (round % 3 === 1) expect(await job.rebuild()).toMatchObject({ repaired: 0 });
      else {
        await releaseAll();
        await store.query('update foldgate_keys set upvotes = 9, superseded = 1');
        await job.rebuild();
      }

      await releaseAll();
      for (const targetId of targetIds) {
        const key = { ...PLACE, targetId };
        expect(await gate.posterior(key)).toMatchObject(near(model.posterior(key, START)));
      }
      expect(await gate.verify()).toEqual({ ok: true, problems: [] });
      await gate.erase(PLACE);
      model.erase(PLACE);
    }
  });
});
