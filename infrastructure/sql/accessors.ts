import { compileFunction } from 'node:vm';
import { Placeholder, type Values } from './engine';
import { memoized } from './memoized';

// These functions are compiled from code, because loops that get and set fields by name would make
// a write about 7% slower. Only the names in our own statements enter the code.

const compiled = memoized((code: string) => compileFunction(`return ${code};`, ['given', 'fixed']));

const field = (name: string) => `given[${JSON.stringify(name)}]`;

/** Gives a function that makes a row from its values. */
export function rowMaker(names: readonly string[]) {
  const fields = names.map((name, index) => `${JSON.stringify(name)}: given[${index}]`);
  return compiled(`{ ${fields.join()} }`) as (values: readonly unknown[]) => object;
}

export const fieldGetter = memoized(
  (name: string) => compiled(field(name)) as (row: Values) => unknown,
);

/** Gives a function that puts a row's fields in place of the placeholders among the parameters. */
export function parameterFiller(parameters: readonly unknown[]) {
  const items = parameters.map((each, index) =>
    each instanceof Placeholder ? field(each.name) : `fixed[${index}]`,
  );
  const fill = compiled(`[${items.join()}]`) as (row: Values, fixed: unknown) => unknown[];
  return (row: Values) => fill(row, parameters);
}
