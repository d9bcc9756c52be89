import { openInside } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import { CLICK, ENGINES, KEY, times } from '../support/stores';

const options = { profileId: 'bot', id: String, score: () => 1 };
const order = (ranked) => ranked.map(({ item }) => item);

test.each(ENGINES)('ranking 100 candidates on %s makes one query for them all', async (engine) => {
  const inside = await openInside(emptyStore(engine));
  await inside.gate.recordMany(times(100, (index) => ({ ...CLICK, targetId: String(index) })));
  inside.intercept = jest.fn((_, send) => send());
  expect(await inside.gate.rank(times(100, Number), options)).toMatchObject(
    times(100, { posterior: { alpha: 1.1 } }),
  );
  expect(inside.intercept.mock.calls.filter(([sql]) => sql.includes('foldgate_keys'))).toHaveLength(
    1,
  );
});

test('exploration repeats with its seed, and draws from the posterior', async () => {
  const gate = await emptyStore().open();
  await gate.record({ ...KEY, signal: 'explicit_positive', query: 'a b' });
  const explore = (candidates, seed) =>
    gate.rank(candidates, { ...options, query: 'a c', influence: 1, explore: { seed } });

  const candidates = times(20, Number);
  expect(await explore(candidates, 0)).toEqual(await explore(candidates, 0));
  expect(order(await explore(candidates, 'a'))).not.toEqual(order(await explore(candidates, 'b')));
  // An upvoted target usually draws above an unrated one, and sometimes below its base score.
  const draws = await Promise.all(times(400, (seed) => explore(['rival', 'doc'], seed)));
  const scores = draws
    .map((ranked) => ranked.find(({ item }) => item === 'doc').score)
    .sort((a, b) => b - a);
  expect(draws.filter(([first]) => first.item === 'doc').length / 400).toBeGreaterThan(0.55);
  expect(scores[200]).toBeGreaterThan(1);
  expect(scores[380]).toBeLessThan(1);
});

test.each(ENGINES)('top on %s finds the best among many pages', async (engine) => {
  const gate = await emptyStore(engine).open();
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
