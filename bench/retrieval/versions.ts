import { hash } from 'node:crypto';
import type { Question } from './collection';

const NEW = ' (new)';
const isRewritten = (id: string, seed: number) =>
  hash('sha1', `${seed} ${id}`, 'buffer')[0]! % 5 === 0;

export const isAboutRewritten = ({ relevant }: Question, seed: number) =>
  [...relevant].some((id) => isRewritten(id, seed));

/** A fifth of the documents have a new version, which the retriever puts just above the old one. Only that is right. */
export function withNewVersions(question: Question, seed: number): Question {
  const hits = question.hits.flatMap((hit, index, all) => {
    const gap = all[index - 1] ? all[index - 1]!.score - hit.score : Math.abs(hit.score) / 10;
    return isRewritten(hit.id, seed)
      ? [{ id: hit.id + NEW, score: hit.score + gap / 10 }, hit]
      : hit;
  });
  const relevant = [...question.relevant].map((id) => (isRewritten(id, seed) ? id + NEW : id));
  return { ...question, hits, relevant: new Set(relevant) };
}

// Whoever reacts cannot tell the versions apart, and uses only the one that is shown first.

const documentOf = (id: string) => id.replace(NEW, '');

export const looksRelevant = (id: string, { relevant }: Question) =>
  relevant.has(id) || relevant.has(id + NEW);

export const isFirstVersion = (id: string, shown: readonly string[]) =>
  shown.find((other) => documentOf(other) === documentOf(id)) === id;
