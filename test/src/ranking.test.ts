import { openInside } from '../support/container';
import { CLICK, ENGINES, KEY, newStore, times } from '../support/stores';

const options = { profileId: 'bot', id: String };
const order = (ranked) => ranked.map(({ item }) => item);

test.each(ENGINES)('ranking 100 candidates on %s makes one query', async (engine) => {
  const inside = await openInside(newStore(engine));
  await inside.gate.recordMany(times(100, (index) => ({ ...CLICK, targetId: String(index) })));
  inside.intercept = jest.fn((_, send) => send());
  expect(await inside.gate.rank(times(100, Number), options)).toMatchObject(
    times(100, { posterior: { alpha: 1.1 } }),
  );
  expect(inside.intercept).toHaveBeenCalledTimes(1);
});

test('a thumbs-down with clicks up to the cap ties with an unrated item', async () => {
  const gate = await newStore().open();
  await gate.recordMany([{ ...KEY, signal: 'explicit_negative' }, ...times(100, CLICK)]);
  for (const candidates of [
    ['doc', 'unrated'],
    ['unrated', 'doc'],
  ]) {
    const ranked = await gate.rank(candidates, { ...options, score: () => 1e12, influence: 100 });
    expect(ranked).toMatchObject(candidates.map((item) => ({ item, score: 1e12 })));
  }
});

test('exploration repeats with its seed, and draws from the posterior', async () => {
  const gate = await newStore().open();
  await gate.record({ ...KEY, signal: 'explicit_positive' });
  const explore = (candidates, seed) =>
    gate.rank(candidates, { ...options, influence: 1, explore: { seed } });

  const candidates = times(20, Number);
  expect(await explore(candidates, 0)).toEqual(await explore(candidates, 0));
  expect(order(await explore(candidates, 'a'))).not.toEqual(order(await explore(candidates, 'b')));
  const draws = (await explore(times(2000, 'doc'), 1)).map(({ score }) => score - 0.5);
  expect(draws[1000]).toBeCloseTo(0.5 ** 0.4, 1);
  expect(draws[1800]).toBeCloseTo(0.1 ** 0.4, 1);
});

test.each(ENGINES)('top on %s finds the best among many pages', async (engine) => {
  const gate = await newStore(engine).open();
  const click = (index) => ({ ...CLICK, targetId: `t${String(index).padStart(4, '0')}` });
  await gate.recordMany([...times(4500, click), ...[4499, 4499, 2000, 1999].map(click)]);
  expect((await gate.top({ profileId: 'bot', limit: 4 })).map(({ targetId }) => targetId)).toEqual([
    't4499',
    't1999',
    't2000',
    't0000',
  ]);
  expect(await gate.top({ profileId: 'bot' })).toHaveLength(20);
  expect(await gate.top({ profileId: 'bot', limit: 10_000 })).toHaveLength(4500);
});
