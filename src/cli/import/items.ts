import type { Field } from './fields';
import { normalized } from './paths';

/** A row's values by path, for one of its events. The ending tells that event's id from the others'. */
export interface Item {
  readonly values: ReadonlyMap<string, unknown>;
  readonly idEnding: string;
}

const firstStepOf = (path: string) => normalized(path.split('.', 1)[0]!);

/**
 * One for each distinct item of the list that the signal or the targets are in. Other paths through
 * that list go along with it.
 */
export function itemsOf(
  values: ReadonlyMap<string, unknown>,
  pathOf: ReadonlyMap<Field, string>,
  targets: unknown,
): Item[] {
  const [targetPath = '', signalPath = ''] = [pathOf.get('targetId'), pathOf.get('signal')];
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
