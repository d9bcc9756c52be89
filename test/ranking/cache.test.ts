import { emptyStore } from '../support/empty-stores';
import { DOWN, HITS, on, OPTIONS, QUERY, UP, USE } from '../support/ranking';
import { ENGINES, near, times } from '../support/stores';

const namespace = 'default';
const ASKED = [QUERY, 'reset password', 'late parcel', undefined].flatMap((query) => [
  { query },
  { query, profileId: 'other' },
]);
const reviewed = { requestId: 'r', signal: DOWN, actorId: 'reviewer', targetIds: ['t1'] };

const CHANGES = {
  'a use': (gate) => gate.record(on('t3', USE, { query: QUERY })),
  'a use of a new key': (gate) => gate.record(on('t9', USE, { query: QUERY })),
  'a first vote': (gate) => gate.record(on('t3', UP, { query: QUERY, actorId: 'a' })),
  'a changed vote': (gate) => gate.vote({ ...reviewed, signal: UP }),
  'a retraction': (gate) => gate.vote({ ...reviewed, signal: 'retraction' }),
  'bare mass': (gate) => gate.applyFoldGate({ profileId: 'bot', targetId: 't3' }),
  'an erased asker': (gate) => gate.erase({ namespace, actorId: 'asker' }),
  'an erased target': (gate) => gate.erase({ namespace, targetId: 't3' }),
  'a reset': (gate) => gate.reset({ targetIds: ['t3'] }),
};

describe.each(ENGINES)('a gate that has ranked before, on %s', (engine) => {
  test.each(Object.keys(CHANGES))('sees %s from another gate at once', async (name) => {
    const store = emptyStore(engine);
    const [warm, writer] = [await store.open(), await store.open()];
    const rank = (gate, asked) => gate.rank(HITS, { ...OPTIONS, ...asked });
    const rankTogether = () => Promise.all(ASKED.map((asked) => rank(warm, asked)));
    await writer.recordMany(times(3, on('t3', USE, { query: QUERY })));
    await writer.record(on('t2', UP, { profileId: 'other', query: 'late parcel' }));
    await writer.serve({
      profileId: 'bot',
      requestId: 'r',
      actorId: 'asker',
      query: QUERY,
      targetIds: ['t1'],
    });
    await writer.vote(reviewed);
    const before = await rankTogether();

    await CHANGES[name](writer);
    const after = await rankTogether();
    expect(after).not.toEqual(before);
    for (const [index, asked] of ASKED.entries())
      expect(after[index]).toEqual(await rank(await store.open(), asked));
  });

  test('ranks as a new gate does after a clamped event, which it need not read', async () => {
    const store = emptyStore(engine);
    const warm = await store.open();
    const entryOf = async (gate) =>
      (await gate.rank(HITS, { ...OPTIONS, query: QUERY })).find(
        ({ targetId }) => targetId === 't3',
      );
    await warm.recordMany(times(15, on('t3', USE, { query: QUERY })));
    await entryOf(warm);
    store.clock.advance(3_600_000);
    expect(await warm.record(on('t3', USE))).toMatchObject({ kind: 'clamped' });

    const { score, posterior } = await entryOf(await store.open());
    expect(await entryOf(warm)).toMatchObject({ ...near({ score }), posterior: near(posterior) });
  });
});
