import { DEFAULT_INFLUENCE, type Candidate } from '../../domain/ranking/rank';
import { embedding } from './embedding';
import { checked, expected, fields, invalid, parse } from './parse';
import {
  anyList,
  callback,
  idProblem,
  limit,
  numberWhere,
  pastedQuery,
  profileFields,
} from './values';

const seed = checked<number | string>((value) =>
  typeof value === 'string' || Number.isFinite(value)
    ? undefined
    : expected('a number or a string', value),
);

type Measure<Item> = (item: Item) => number | null | undefined;

export const rankFields = {
  ...profileFields,
  id: callback<(candidate: unknown) => string>(),
  score: callback<Measure<unknown>>().optional(),
  distance: callback<Measure<unknown>>().optional(),
  query: pastedQuery,
  embedding,
  influence: numberWhere('a number of 0 or more', (value) => value >= 0).default(DEFAULT_INFLUENCE),
  limit: limit.optional(),
  explore: fields({ seed }).optional(),
};

/** A list in no particular order has this many rising scores once in 40,000 times. */
const RISING_SCORES = 8;

/**
 * Gives the best entry of each target, in the host's order. Unless every item has a score, the list's
 * order stands in: the scores fall evenly from 1.
 */
export function candidatesOf<Item>(
  given: readonly Item[],
  options: { id: (item: Item) => string; score?: Measure<Item>; distance?: Measure<Item> },
): Candidate<Item>[] {
  const items = [...parse(anyList, given, ['candidates'])] as Item[];
  const targetIds = items.map((item, index) => checkedId(options.id(item), index));
  const scores = scoresOf(items, options);
  const order = [...items.keys()];
  if (scores) order.sort((a, b) => scores[b]! - scores[a]!);
  const best = new Map<string, number>();
  for (const index of order) if (!best.has(targetIds[index]!)) best.set(targetIds[index]!, index);
  return [...best.values()].map((index, place) => ({
    item: items[index]!,
    targetId: targetIds[index]!,
    baseScore: scores?.[index] ?? 1 - place / best.size,
    basePosition: place + 1,
  }));
}

/** Higher is better, so distances are negated. */
function scoresOf<Item>(
  items: readonly Item[],
  { score, distance }: { score?: Measure<Item>; distance?: Measure<Item> },
): number[] | undefined {
  if (score && distance)
    throw invalid(['options', 'distance'], 'takes the place of score. Give one');
  const measure = score ?? distance;
  const values = measure && items.map((item) => measure(item));
  values?.forEach((value, index) => {
    if (Number.isFinite(value ?? 0)) return;
    const problem = expected('a finite number', value);
    throw invalid(['candidates', index], `has a ${score ? 'score' : 'distance'} that ${problem}`);
  });
  if (!values?.every((value) => typeof value === 'number')) return undefined;
  if (distance) return values.map((value) => 0 - value);
  if (
    values.length >= RISING_SCORES &&
    values.every((value, index) => index === 0 || value > values[index - 1]!)
  )
    throw invalid(
      ['options', 'score'],
      'rises down the whole list, so the list would come back reversed. If lower is better, give it as distance. Otherwise give the best candidate first',
    );
  return values;
}

function checkedId(id: string, index: number): string {
  const problem = idProblem(id);
  if (problem) throw invalid(['candidates', index], `has an id that ${problem}`);
  return id;
}
