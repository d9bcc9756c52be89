import type Sqlite from 'better-sqlite3';
import type { BoundSql } from '../../sql/driver';

// Much of a statement's cost lies in crossing between JavaScript and SQLite, once for each run and
// once for each value that comes back. These runners cross as seldom as they can.

export type Runner = (runs: BoundSql['runs']) => object[];

const PLAIN_INSERT = /^(insert .* values (\([?, ]*\)))( returning seq)?$/;
const ROWS_PER_INSERT = 32;

export function runnerFor(db: Sqlite.Database, text: string): Runner {
  const [, insert, values, returning] = PLAIN_INSERT.exec(text) ?? [];
  const statement = db.prepare<unknown[], unknown[]>(insert ?? text);
  if (statement.reader) return reader(statement.raw());
  if (returning)
    return (runs) => runs.map((run) => ({ seq: statement.run(...run).lastInsertRowid }));

  const bulk = values && db.prepare(text + `, ${values}`.repeat(ROWS_PER_INSERT - 1));
  return (runs) => {
    let next = 0;
    for (; bulk && next + ROWS_PER_INSERT <= runs.length; next += ROWS_PER_INSERT)
      bulk.run(...([] as unknown[]).concat(...runs.slice(next, next + ROWS_PER_INSERT)));
    for (; next < runs.length; next++) statement.run(...runs[next]!);
    return [];
  };
}

/** Naming the values here takes half as long as having the driver make the objects. */
function reader(statement: Sqlite.Statement<unknown[], unknown[]>): Runner {
  const columns = statement.columns();
  const names = columns.map(({ name }) => name);
  const isAllNumbers = columns.every(
    ({ name, type }) => name === 'input' || /INTEGER|REAL/.test(type ?? ''),
  );
  const valuesOf =
    isAllNumbers && /^select .*json_each/.test(statement.source)
      ? throughJson(statement)
      : (parameters: readonly unknown[]) => statement.all(...parameters);

  const blank = Object.fromEntries(names.map((name) => [name, null]));
  return (runs) => {
    const rows: object[] = [];
    for (const parameters of runs) {
      for (const values of valuesOf(parameters)) {
        const row: Record<string, unknown> = { ...blank };
        for (let index = 0; index < names.length; index++) row[names[index]!] = values[index];
        rows.push(row);
      }
    }
    return rows;
  };
}

/** All rows as one text. A number keeps at least 15 digits, and all of them since SQLite 3.52. */
function throughJson(statement: Sqlite.Statement) {
  const { database, source } = statement;
  // Most of them are 0, which prints much faster as an integer.
  const values = statement
    .columns()
    .map(({ name, type }) => (type === 'REAL' ? `iif(${name} = 0, 0, ${name})` : name));
  const packed = database
    .prepare<unknown[], string>(
      `select json_group_array(json_array(${values.join()})) from (${source})`,
    )
    .pluck();
  return (parameters: readonly unknown[]) =>
    JSON.parse(packed.all(...parameters)[0]!) as unknown[][];
}
