import JSON5 from 'json5';
import { badData } from '../cli-error';
import { quoted } from '../terminal';
import type { Field } from './columns';
import { jsonIn } from './json-values';
import { normalized } from './paths';
import type { Table } from './table';

/** A row's values by path, for one of its events. The ending tells that event's id from the others'. */
export interface Item {
  readonly values: ReadonlyMap<string, unknown>;
  readonly idEnding: string;
}

/** A list as JSON, Python or PostgreSQL writes it. */
const LIST = /^(\[\s*(["'\d-].*|.*,.*)?\]|\(['"].*\)|\{.*,.*\})$/s;

/** A cell's list, or else its text. Python's lists and tuples of texts are JSON5. */
export function listIn(cell: string): unknown {
  if (!LIST.test(cell)) return cell;
  const what = `targetId ${quoted(cell)} looks like a list, but`;
  if (!/^(\(|\[\s*'|\[".*",\s*')/s.test(cell)) return jsonIn(cell, what);
  try {
    return JSON5.parse(`[${cell.slice(1, -1)}]`, (_, item: unknown) =>
      typeof item === 'number' ? null : item,
    );
  } catch {
    throw badData(`${what} it is neither JSON nor a Python list of texts.`);
  }
}

const firstStepOf = (path: string) => normalized(path.split('.', 1)[0]!);

/**
 * One for each distinct item of the list that the signal or the targets are in. Other paths through
 * that list go along with it.
 */
export function itemsOf(
  values: ReadonlyMap<string, unknown>,
  pathOf: ReadonlyMap<Field, string>,
  { isCsv }: Table,
): Item[] {
  const [targetPath = '', signalPath = ''] = [pathOf.get('targetId'), pathOf.get('signal')];
  const given = values.get(targetPath);
  const targets = isCsv && typeof given === 'string' ? listIn(given) : given;
  const isOfTargets = Array.isArray(targets) || !signalPath.includes('.');
  const [listPath, list] = isOfTargets
    ? [targetPath, targets]
    : [signalPath, values.get(signalPath)];
  if (!Array.isArray(list)) return [{ values, idEnding: '' }];

  const alongside = [...values].filter(
    ([path, value]) =>
      path.includes('.') &&
      firstStepOf(path) === firstStepOf(listPath) &&
      Array.isArray(value) &&
      value.length === list.length,
  ) as [string, unknown[]][];
  const items = new Map<string, Item>();
  list.forEach((item: unknown, index) => {
    const own = [
      ...alongside.map(([path, each]) => [path, each[index]] as const),
      [listPath, item] as const,
    ];
    // A target that is listed twice is one event. Two equal ratings are two.
    const idEnding = `:${isOfTargets ? String(item) : index}`;
    items.set(isOfTargets ? JSON.stringify(own) : idEnding, {
      values: new Map([...values, ...own]),
      idEnding,
    });
  });
  return [...items.values()];
}
