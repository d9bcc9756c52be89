import { DEFAULT_INFLUENCE, type Candidate } from '../../domain/ranking/rank';
import { embedding } from './embedding';
import { checked, expected, fields, invalid, parse } from './parse';
import { anyList, callback, idProblem, limit, numberWhere, profileFields, query } from './values';

const seed = checked<number | string>((value) =>
  typeof value === 'string' || Number.isFinite(value)
    ? undefined
    : expected('a number or a string', value),
);

export const rankFields = {
  ...profileFields,
  id: callback<(candidate: unknown) => string>(),
  score: callback<(candidate: unknown) => number>().optional(),
  query: query.optional(),
  embedding,
  influence: numberWhere('a number of 0 or more', (value) => value >= 0).default(DEFAULT_INFLUENCE),
  limit: limit.optional(),
  explore: fields({ seed }).optional(),
};

/** Gives them in the host's order. Without `score`, the list's order stands in: the scores fall evenly from 1. */
export function candidatesOf<Item>(
  given: readonly Item[],
  { id, score }: { id: (item: Item) => string; score?: (item: Item) => number },
): Candidate<Item>[] {
  const items = [...parse(anyList, given, ['candidates'])] as Item[];
  const candidates = items.map((item, index) => ({
    item,
    targetId: checkedId(id(item), index),
    baseScore: score ? checkedScore(score(item), index) : 1 - index / items.length,
    basePosition: 0,
  }));
  candidates.sort((a, b) => b.baseScore - a.baseScore);
  candidates.forEach((candidate, index) => (candidate.basePosition = index + 1));
  return candidates;
}

function checkedId(id: string, index: number): string {
  const problem = idProblem(id);
  if (problem) throw invalid(['candidates', index], `has an id that ${problem}`);
  return id;
}

function checkedScore(score: number, index: number): number {
  if (Number.isFinite(score)) return score;
  throw invalid(['candidates', index], `has a score that ${expected('a finite number', score)}`);
}
