import { mean, standardDeviation, sum } from 'simple-statistics';
import type { Learner, MakeLearner, Request } from './learner';

/** A learner that orders by `scoresOf`. It takes an upvote as a use, and ignores other votes. */
function learnerOf(
  scoresOf: (request: Request) => number[],
  learn: (request: Request, targetId: string) => void,
): Learner {
  return {
    async rank(request) {
      const scores = request.hits.length === 0 ? [] : scoresOf(request);
      return request.hits
        .map(({ id }, index) => ({ id, score: scores[index]! }))
        .sort((a, b) => b.score - a.score)
        .map(({ id }) => id);
    },
    react: async (request, _, used) => used.forEach((id) => learn(request, id)),
    vote: async (request, targetId, isUp) => isUp && targetId && learn(request, targetId),
    flood: async (request, targetId, queries) =>
      queries.forEach((query) => learn({ ...request, query }, targetId)),
    [Symbol.asyncDispose]: async () => {},
  };
}

export const noFeedback: MakeLearner = async () =>
  learnerOf(
    ({ hits }) => hits.map(() => 0),
    () => {},
  );

/** The usual practice: the most clicked for this exact query first, then the retriever's order. */
export const clickCounts: MakeLearner = async () => {
  const counts = new Map<string, number>();
  const countOf = ({ query }: Request, id: string) => counts.get(`${id} ${query}`) ?? 0;
  return learnerOf(
    (request) => request.hits.map(({ id }) => countOf(request, id)),
    (request, id) => counts.set(`${id} ${request.query}`, countOf(request, id) + 1),
  );
};

const LEARNING_RATE = 1.5;
const BASE_WEIGHT = 1.5;

/**
 * Online softmax regression, with a weight for each word and target, on top of the base score. It
 * has no bound and never forgets.
 */
export const unbounded: MakeLearner = async () => {
  const weights = new Map<string, number>();
  const wordsOf = (query = '') => [
    ...new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['']),
  ];

  function logitsOf({ query, hits }: Request): number[] {
    const [words, scores] = [wordsOf(query), hits.map(({ score }) => score)];
    const [middle, spread] = [mean(scores), standardDeviation(scores) || 1];
    return hits.map(({ id, score }) => {
      const learnt = words.reduce((sum, word) => sum + (weights.get(`${word} ${id}`) ?? 0), 0);
      return (BASE_WEIGHT * (score - middle)) / spread + learnt / Math.sqrt(words.length);
    });
  }

  return learnerOf(logitsOf, (request, targetId) => {
    const [words, logits] = [wordsOf(request.query), logitsOf(request)];
    const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
    const total = odds.reduce((sum, each) => sum + each);
    request.hits.forEach(({ id }, index) => {
      const error = Number(id === targetId) - odds[index]! / total;
      const step = (LEARNING_RATE * error) / Math.sqrt(words.length);
      for (const word of words)
        weights.set(`${word} ${id}`, (weights.get(`${word} ${id}`) ?? 0) + step);
    });
  });
};

const NEIGHBOURS = 20;
const SHARPNESS = 10;
const NEIGHBOUR_WEIGHT = 30;

/** The stored queries with the nearest embeddings vote for what they used. It has no bound. */
export const nearestQueries: MakeLearner = async () => {
  const stored = new Map<string, { direction: Float32Array; used: Set<string> }>();
  function directionOf(embedding: Int8Array): Float32Array {
    const norm = Math.hypot(...embedding);
    return Float32Array.from(embedding, (value) => value / norm);
  }
  function cosine(a: Float32Array, b: Float32Array): number {
    let total = 0;
    if (a.length === b.length) for (let i = 0; i < a.length; i++) total += a[i]! * b[i]!;
    return total;
  }

  return learnerOf(
    ({ embedding, hits }) => {
      const asked = directionOf(embedding!);
      const nearest = Array.from(stored.values(), ({ direction, used }) => ({
        used,
        similarity: cosine(asked, direction),
      }))
        .filter(({ similarity }) => similarity > 0.3)
        .sort((a, b) => b.similarity - a.similarity)
        .slice(0, NEIGHBOURS);
      return hits.map(({ id }, index) => {
        const votes = nearest.map(
          ({ used, similarity }) => +used.has(id) * similarity ** SHARPNESS,
        );
        return NEIGHBOUR_WEIGHT * sum(votes) - Math.log(index + 1);
      });
    },
    ({ requestId, embedding }, targetId) => {
      if (!stored.has(requestId))
        stored.set(requestId, { direction: directionOf(embedding!), used: new Set() });
      stored.get(requestId)!.used.add(targetId);
    },
  );
};
