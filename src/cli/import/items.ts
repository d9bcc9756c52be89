import { quoted } from '../terminal';
import { jsonIn } from './json-values';
import { normalized } from './paths';
import type { Table } from './table';

/** A row's values by path, for one of its targets. */
export interface Item {
  readonly values: ReadonlyMap<string, unknown>;
  readonly isOfList: boolean;
}

/** A list as JSON, Python or PostgreSQL writes it. */
const LIST = /^(\[\s*(["'\d-].*|.*,.*)?\]|\(['"].*\)|\{.*,.*\})$/s;

/** A cell's list, or else its text. */
export const listIn = (cell: string) =>
  LIST.test(cell) ? jsonIn(cell, `targetId ${quoted(cell)} looks like a list, but`) : cell;

const firstStepOf = (path: string) => normalized(path.split('.', 1)[0]!);

/** One for each distinct target. Other paths through the targets' own list go along with them. */
export function itemsOf(
  values: ReadonlyMap<string, unknown>,
  targetPath: string,
  { isCsv }: Table,
): Item[] {
  let targets = values.get(targetPath);
  if (isCsv && typeof targets === 'string') targets = listIn(targets);
  if (!Array.isArray(targets)) return [{ values, isOfList: false }];

  const list: unknown[] = targets;
  const alongside = [...values].filter(
    ([path, value]) =>
      path.includes('.') &&
      firstStepOf(path) === firstStepOf(targetPath) &&
      Array.isArray(value) &&
      value.length === list.length,
  ) as [string, unknown[]][];
  const items = new Map<string, Item>();
  list.forEach((target, index) => {
    const own = [
      ...alongside.map(([path, each]) => [path, each[index]] as const),
      [targetPath, target] as const,
    ];
    items.set(JSON.stringify(own), { values: new Map([...values, ...own]), isOfList: true });
  });
  return [...items.values()];
}
