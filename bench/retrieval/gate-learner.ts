import { createFoldGate, type FoldGate, type PolicyOptions, type Ranked } from 'foldgate';
import type { Hit } from './collection';
import type { Learner, MakeLearner } from './learner';

const profileId = 'search';

interface Use {
  readonly policy?: PolicyOptions;
  /** Serves with `targetIds`, which teaches no trust. */
  readonly staysCautious?: boolean;
  /** Feedback moves nothing for the variant `control`. */
  readonly variantOf?: (actorId?: string) => string;
}

export const foldgate =
  (use: Use = {}): MakeLearner =>
  async (clock) =>
    learnerOn(await createFoldGate({ database: ':memory:', clock, policy: use.policy }), use);

/** It calls the two halves of `show`, because a replay serves another order than it ranked. */
export function learnerOn(gate: FoldGate, { staysCautious, variantOf }: Use): Learner {
  let latest: Ranked<Hit>[] = [];
  return {
    async rank({ hits, query, embedding, actorId }) {
      latest = await gate.rank(hits, {
        profileId,
        query,
        embedding,
        id: ({ id }) => id,
        score: ({ score }) => score,
        influence: variantOf?.(actorId) === 'control' ? 0 : undefined,
      });
      return latest.map(({ item }) => item.id);
    },
    async react({ requestId, actorId, query, embedding }, shown, used, isScorer) {
      const list = staysCautious
        ? { targetIds: shown }
        : { ranked: shown.map((id) => latest.find(({ item }) => item.id === id)!) };
      const variant = variantOf?.(actorId);
      await gate.serve({ profileId, requestId, actorId, query, embedding, variant, ...list });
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
