import { badData } from '../cli-error';
import { quoted } from '../terminal';
import { isObject, jsonIn } from './json-values';

/** Case, spaces, dashes and underscores do not matter in a name. */
export const normalized = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** What is left of a dotted path after a name: nothing, some more, or `undefined` if it is not on it. */
export function restOf(path: string, name: string): string | undefined {
  const steps = path.split('.');
  const used = name.split('.').length;
  const isOnPath = normalized(steps.slice(0, used).join('.')) === normalized(name);
  return isOnPath ? steps.slice(used).join('.') : undefined;
}

/** Of the names that a path may mean, the one that it spells exactly, or else the only one. */
export function nameFor(path: string, names: readonly string[]): string | undefined {
  const matching = names.filter((name) => restOf(path, name) !== undefined);
  const whole = matching.filter((name) => restOf(path, name) === '');
  const [only, another] = whole.length > 0 ? whole : matching;
  if (another === undefined) return only;
  const exact =
    matching.find((name) => path === name) ?? matching.find((name) => path.startsWith(`${name}.`));
  if (exact !== undefined) return exact;
  throw badData(
    `both ${quoted(only!.trim())} and ${quoted(another.trim())} could be ${quoted(path)}. Rename one.`,
  );
}

/** A path through a list gives a list, unless it names a position. It also goes into JSON text. */
export function valueAt(value: unknown, path: string): unknown {
  if (path === '') return value;
  if (typeof value === 'string' && /^[{[]/.test(value))
    return valueAt(jsonIn(value, `the value that holds ${quoted(path)}`), path);
  if (!isObject(value)) return undefined;
  if (Array.isArray(value) && !/^\d+(\.|$)/.test(path))
    return value.flatMap((item) => valueAt(item, path));
  const name = nameFor(path, Object.keys(value));
  return name === undefined
    ? undefined
    : valueAt((value as Record<string, unknown>)[name], restOf(path, name)!);
}
