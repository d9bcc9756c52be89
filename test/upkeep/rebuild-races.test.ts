import { TOKENS } from '../../src';
import { containerFor } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import { CLICK, DAY, EMPTY, ENGINES, KEY, near, START, times } from '../support/stores';

const namespace = 'default';

describe.each(ENGINES)('a damaged key on %s that changes just before its repair', (engine) => {
  /** Rebuilds a key that has these events, and calls `meanwhile` before each attempt to lock it. */
  async function rebuildAfter(events, meanwhile) {
    const store = emptyStore(engine);
    const [other, container] = [await store.open(), await containerFor(store)];
    await other.recordMany(events);
    await store.query('update foldgate_keys set positive_mass = 1.25');

    let attempts = 0;
    const access = await container.getAsync(TOKENS.SqlAccess);
    (await container.rebind(TOKENS.SqlAccess)).toConstantValue({
      async atomicUnit(work) {
        await meanwhile(other, attempts++);
        return access.atomicUnit(work);
      },
    });
    const { repaired } = await (await container.getAsync(TOKENS.FoldGate)).rebuild();
    expect(await other.verify()).toEqual({ ok: true, problems: [] });
    return {
      repaired,
      attempts,
      posterior: await other.posterior(KEY),
      rows: await store.rowCounts(),
    };
  }

  test('keeps the votes that it has gained, in their order', async () => {
    const votes = ['correction', 'explicit_positive'].map((signal) => ({
      ...KEY,
      signal,
      actorId: 'a',
    }));
    expect(await rebuildAfter([CLICK], (gate) => gate.recordMany(votes))).toMatchObject({
      repaired: 1,
      attempts: 1,
      posterior: near({ alpha: 2.6, beta: 1 }),
    });
  });

  test('is repaired in the end, though it loses a row every time', async () => {
    const clicks = times(9, (index) => ({ ...CLICK, actorId: `a${index}` }));
    const erase = (gate, attempt) => gate.erase({ namespace, actorId: `a${8 - attempt}` });
    expect(await rebuildAfter(clicks, erase)).toMatchObject({
      repaired: 1,
      attempts: 6,
      posterior: near({ alpha: 1.3 }),
    });
  });

  test('stays gone if it was erased', async () => {
    expect(await rebuildAfter([CLICK], (gate) => gate.erase({ namespace }))).toMatchObject({
      repaired: 0,
      rows: EMPTY,
    });
  });

  test('is not taken for the new key that has its place', async () => {
    const replace = async (gate, attempt) => {
      if (attempt > 0) return;
      await gate.erase({ namespace });
      await gate.record({ ...KEY, signal: 'correction' });
    };
    expect(await rebuildAfter([CLICK], replace)).toMatchObject({
      repaired: 0,
      posterior: { alpha: 1, beta: 3 },
    });
  });

  test('keeps a half-life that was set meanwhile', async () => {
    const change = (gate, attempt) => attempt === 0 && gate.setPolicy({ halfLifeMs: DAY });
    expect(await rebuildAfter([{ ...CLICK, at: START - DAY }, CLICK], change)).toMatchObject({
      repaired: 0,
      posterior: near({ alpha: 1.15 }),
    });
  });
});
