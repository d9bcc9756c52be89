import { DAY, newStore, START, times } from './stores';

export const QUERY = 'how do I reset my password';
export const [USE, SKIP] = ['implicit_positive', 'implicit_negative'];
export const [UP, DOWN] = ['explicit_positive', 'explicit_negative'];

/** t1 to t20, evenly spaced. */
export const HITS = times(20, (index) => ({ id: `t${index + 1}`, score: 20 - index }));
export const OPTIONS = { profileId: 'bot', id: ({ id }) => id, score: ({ score }) => score };

export const on = (targetId, signal, more) => ({ profileId: 'bot', targetId, signal, ...more });
/** The same event from each of so many people. */
export const crowd = (count, event, name = event.signal) =>
  times(count, (index) => ({ ...event, actorId: `${name}-${index}` }));
export const idsOf = (ranked) => ranked.map(({ targetId }) => targetId);

export function rankingOn(gate) {
  const rank = (query, more, hits = HITS) => gate.rank(hits, { ...OPTIONS, query, ...more });
  const entryOf = async (id, ...rest) => (await rank(...rest)).find((each) => each.targetId === id);
  return {
    gate,
    rank,
    entryOf,
    show: (query, more, hits = HITS) => gate.show(hits, { ...OPTIONS, query, limit: 5, ...more }),
    placeOf: async (id, ...rest) => idsOf(await rank(...rest)).indexOf(id) + 1,
    async moveOf(id, ...rest) {
      const { score, baseScore } = await entryOf(id, ...rest);
      return score - baseScore;
    },
  };
}

/** These targets had feedback long ago, so rule 7 lets others pass them. */
export async function established(gate, targetIds = HITS.map(({ id }) => id)) {
  const long = { at: START - 2000 * DAY, weight: 1e-6, query: 'long ago' };
  await gate.recordMany(targetIds.map((id) => on(id, SKIP, long)));
}

/** With this many actors, each has the smallest share. */
export const populated = (gate) =>
  gate.recordMany(crowd(64, on('elsewhere', USE, { query: 'other' }), 'local'));

export async function newProfile(options) {
  const store = newStore();
  return {
    ...rankingOn(await store.open({ database: ':memory:', ...options })),
    clock: store.clock,
  };
}

/** A profile with a crowd of actors, in which none of the `HITS` is new. */
export async function inMemory(options) {
  const world = await newProfile(options);
  await established(world.gate);
  await populated(world.gate);
  return world;
}

/** Teaches a profile that its retriever is wrong: each topic has one answer, and not the first. */
export async function teach({ show, gate }, count, more = () => ({})) {
  for (let number = 0; number < count; number++) {
    const [topic, requestId] = [number % 8, crypto.randomUUID()];
    const hits = HITS.slice(0, 5).map(({ id, score }) => ({ id: `${topic}-${id}`, score }));
    await show(`topic${topic}`, { requestId, actorId: `p${number}`, ...more(number) }, hits);
    await gate.used({ requestId, targetIds: [hits[1 + (topic % 4)].id] });
  }
}
