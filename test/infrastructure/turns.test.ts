import { afterTest, CLICK, ENGINES, newStore, times } from '../support/stores';

const OPTIONS = { profileId: 'bot', id: (hit) => hit };

/** Gives a function that says how many turns of the event loop have passed. */
function countTurns() {
  let turns = 0;
  let ticker = setImmediate(function tick() {
    turns += 1;
    ticker = setImmediate(tick);
  });
  afterTest(() => clearImmediate(ticker));
  return () => turns;
}

test.each(ENGINES)(
  'on %s, many searches at once are ranked over several turns, and still share one commit',
  async (engine) => {
    const onBatch = jest.fn();
    const gate = await newStore(engine).open({ observer: { onBatch } });
    await gate.rank(['a'], OPTIONS);
    const turn = countTurns();

    const turns = await Promise.all(times(64, () => gate.rank(['a'], OPTIONS).then(turn)));
    expect(turns.map((each) => each - turns[0])).toEqual(times(64, (index) => index >> 4));
    await Promise.all(times(64, () => gate.show(['a'], OPTIONS)));
    expect(onBatch.mock.calls).toMatchObject([[{ calls: 64 }]]);
  },
);

// Every 16th read waits a turn in any case. 17 searches are then ranked in two parts, a turn each.
test.each([
  [1, 0],
  [16, 1],
  [17, 3],
])('%i searches at once wait %i turns', async (searches, expected) => {
  const gate = await newStore().open();
  await gate.rank(['a'], OPTIONS);
  const turn = countTurns();
  await Promise.all(times(searches, () => gate.rank(['a'], OPTIONS)));
  expect(turn()).toBe(expected);
});

test('a write waits only a few turns, however many reads are ahead of it', async () => {
  const gate = await newStore().open();
  const turn = countTurns();
  const reads = times(2000, () => gate.posterior({ profileId: 'bot', targetId: 'a' }));
  await new Promise(setImmediate);
  await gate.record(CLICK);
  expect(turn()).toBeLessThan(10);
  await Promise.all(reads);
});
