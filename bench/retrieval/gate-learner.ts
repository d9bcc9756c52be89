import { createFoldGate, type FoldGate, type PolicyOptions, type Ranked } from 'foldgate';
import type { Hit } from './collection';
import type { Learner, MakeLearner } from './learner';

const profileId = 'search';
export const RANK_OPTIONS = {
  profileId,
  id: ({ id }: Hit) => id,
  score: ({ score }: Hit) => score,
};

interface Use {
  readonly policy?: PolicyOptions;
  /** Serves with `targetIds`, which teaches no trust. */
  readonly staysCautious?: boolean;
}

export const foldgate =
  (use: Use = {}): MakeLearner =>
  async (clock) =>
    learnerOn(await createFoldGate({ database: ':memory:', clock, policy: use.policy }), use);

/** It calls the two halves of `show`, because a replay serves another order than it ranked. */
export function learnerOn(gate: FoldGate, { staysCautious }: Use = {}): Learner {
  let latest: Ranked<Hit>[] = [];
  return {
    async rank({ hits, query, embedding }) {
      latest = await gate.rank(hits, { ...RANK_OPTIONS, query, embedding });
      return latest.map(({ item }) => item.id);
    },
    async react({ requestId, actorId, query, embedding }, shown, used, isScorer) {
      const list = staysCautious
        ? { targetIds: shown }
        : { ranked: shown.map((id) => latest.find(({ item }) => item.id === id)!) };
      await gate.serve({ profileId, requestId, actorId, query, embedding, ...list });
      return gate.used({ requestId, targetIds: used, scorerRunId: isScorer ? 'run' : undefined });
    },
    vote: ({ requestId }, targetId, isUp) =>
      gate.vote({
        requestId,
        targetIds: targetId === undefined ? undefined : [targetId],
        signal: isUp ? 'explicit_positive' : 'explicit_negative',
      }),
    flood: ({ actorId, embedding }, targetId, queries) =>
      gate.recordMany(
        queries.map((query) => ({
          profileId,
          targetId,
          actorId,
          query,
          embedding,
          signal: 'implicit_positive',
        })),
      ),
    [Symbol.asyncDispose]: () => gate.close(),
  };
}
