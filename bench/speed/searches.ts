import type { FoldGate } from 'foldgate';
import { seeded, zipf } from '../random';
import { times } from '../report';
import { PROFILE, targetOf, TARGETS } from './workloads';

export const LOOP_CALLERS = 64;
export const SHOWN = 5;
const CANDIDATES = 20;

export function traffic(seed: number) {
  const random = seeded(seed);
  const [target, word] = [zipf(TARGETS, 1, random), zipf(5000, 1, random)];
  return {
    target: () => targetOf(target()),
    query: () => times(8, () => `w${word()}`).join(' '),
    actor: () => `user-${Math.floor(random() * 50_000)}`,
    clickedPlace: () => Math.floor(SHOWN * random() ** 2),
    isUse: () => random() < 0.5,
    candidates() {
      const ids = new Set<string>();
      while (ids.size < CANDIDATES) ids.add(targetOf(target()));
      return [...ids];
    },
  };
}

/** Gives one loop: a `show`, and a click on one of its results. */
export const searches = (gate: FoldGate, next: ReturnType<typeof traffic>) => async () => {
  const hits = next.candidates().map((id, place) => ({ id, score: -place }));
  const { requestId, ranked, error } = await gate.show(hits, {
    profileId: PROFILE,
    actorId: next.actor(),
    query: next.query(),
    id: ({ id }) => id,
    score: ({ score }) => score,
    limit: SHOWN,
  });
  if (error) throw error;
  await gate.used({ requestId, targetIds: [ranked[next.clickedPlace()]!.targetId] });
};
