import { createFoldGate, type Clock, type FoldGate } from 'foldgate';
import { mean, standardDeviation } from 'simple-statistics';
import type { Hit } from './collection';

export interface Request {
  readonly requestId: string;
  readonly actorId: string;
  readonly query: string;
  readonly hits: readonly Hit[];
}

/** A way of ranking that is told how people and scorers react. */
export interface Learner extends AsyncDisposable {
  rank(request: Request): Promise<string[]>;
  react(request: Request, shown: string[], used: string[], isScorer: boolean): Promise<unknown>;
  vote(request: Request, targetId: string, isUp: boolean): Promise<unknown>;
  flood(request: Request, targetId: string, clicks: number, botId?: string): Promise<unknown>;
}

export type MakeLearner = (clock: Clock) => Promise<Learner>;

const ignore = async () => {};

export const noFeedback: MakeLearner = async () => ({
  rank: async ({ hits }) => hits.map(({ id }) => id),
  react: ignore,
  vote: ignore,
  flood: ignore,
  [Symbol.asyncDispose]: ignore,
});

interface Use {
  /** Sends every serve to `grade`, instead of the request to `used`. */
  readonly grades?: boolean;
  readonly hasQueries?: boolean;
  /** Feedback moves nothing for the variant `control`. */
  readonly variantOf?: (actorId: string) => string;
}

export const foldgate =
  (use: Use = {}): MakeLearner =>
  async (clock) =>
    learnerOn(await createFoldGate({ database: ':memory:', clock }), use);

export function learnerOn(gate: FoldGate, { grades, hasQueries = true, variantOf }: Use): Learner {
  const asked = ({ query }: Request) => ({
    profileId: 'search',
    query: hasQueries ? query : undefined,
  });
  return {
    async rank(request) {
      const options = {
        ...asked(request),
        id: ({ id }: Hit) => id,
        score: ({ score }: Hit) => score,
        influence: variantOf?.(request.actorId) === 'control' ? 0 : undefined,
      };
      return (await gate.rank(request.hits, options)).map(({ item }) => item.id);
    },
    async react(request, shown, used, isScorer) {
      const { requestId, actorId } = request;
      const serves = await gate.serve({
        ...asked(request),
        requestId,
        actorId,
        variant: variantOf?.(actorId),
        targetIds: shown,
      });
      if (!grades)
        return gate.used({
          requestId,
          targetIds: used,
          scorerRunId: isScorer ? 'run' : undefined,
        });
      return gate.grade({
        scorerRunId: 'run',
        grades: serves.map(({ serveLedgerId, targetId }) => ({
          serveLedgerId,
          grade: used.includes(targetId) ? 'used' : 'ignored',
        })),
      });
    },
    vote: ({ requestId }, targetId, isUp) =>
      gate.vote({
        requestId,
        targetIds: [targetId],
        signal: isUp ? 'explicit_positive' : 'explicit_negative',
      }),
    flood: (request, targetId, clicks, actorId) =>
      gate.recordMany(
        Array(clicks).fill({ ...asked(request), targetId, actorId, signal: 'implicit_positive' }),
      ),
    [Symbol.asyncDispose]: () => gate.close(),
  };
}

const LEARNING_RATE = 1.5;
const BASE_WEIGHT = 1.5;

/**
 * Online softmax regression, with a weight for each word and target, on top of the base score. It
 * has no bound and never forgets. It takes an upvote as a use, and has no step for a downvote.
 */
export const unbounded =
  ({ dropsRepeats }: { dropsRepeats: boolean }): MakeLearner =>
  async () => {
    const weights = new Map<string, number>();
    const seen = new Set<string>();
    const wordsOf = (query: string) => [...new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))];

    function logitsOf({ query, hits }: Request): number[] {
      const [words, scores] = [wordsOf(query), hits.map(({ score }) => score)];
      if (hits.length === 0) return [];
      const [middle, spread] = [mean(scores), standardDeviation(scores) || 1];
      return hits.map(({ id, score }) => {
        const learnt = words.reduce((sum, word) => sum + (weights.get(`${word} ${id}`) ?? 0), 0);
        return (BASE_WEIGHT * (score - middle)) / spread + learnt / Math.sqrt(words.length || 1);
      });
    }

    async function learn(request: Request, targetId: string, actorId?: string) {
      const repeat = `${actorId} ${targetId} ${request.query}`;
      if (dropsRepeats && actorId !== undefined && seen.has(repeat)) return;
      seen.add(repeat);
      const [words, logits] = [wordsOf(request.query), logitsOf(request)];
      const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
      const total = odds.reduce((sum, each) => sum + each);
      request.hits.forEach(({ id }, index) => {
        const error = Number(id === targetId) - odds[index]! / total;
        const step = (LEARNING_RATE * error) / Math.sqrt(words.length);
        for (const word of words)
          weights.set(`${word} ${id}`, (weights.get(`${word} ${id}`) ?? 0) + step);
      });
    }

    return {
      async rank(request) {
        const logits = logitsOf(request);
        return request.hits
          .map(({ id }, index) => ({ id, logit: logits[index]! }))
          .sort((a, b) => b.logit - a.logit)
          .map(({ id }) => id);
      },
      react: (request, _, used) =>
        Promise.all(used.map((id) => learn(request, id, request.actorId))),
      vote: async (request, targetId, isUp) => isUp && learn(request, targetId, request.actorId),
      flood: (request, targetId, clicks, botId) =>
        Promise.all(Array.from({ length: clicks }, () => learn(request, targetId, botId))),
      [Symbol.asyncDispose]: ignore,
    };
  };
