import type Sqlite from 'better-sqlite3';
import { rowMaker } from '../../sql/accessors';
import type { BoundSql } from '../../sql/driver';

// Much of a statement's cost lies in crossing between JavaScript and SQLite, once for each run and
// once for each value that comes back. These runners cross as seldom as they can.

export type Runner = (runs: BoundSql['runs']) => object[];

const RUNS_AT_ONCE = 32;

export function runnerFor(db: Sqlite.Database, { text, oneMoreRun }: BoundSql): Runner {
  const statement = db.prepare<unknown[], unknown[]>(text);
  if (statement.reader) return reader(statement.raw());

  let many: Sqlite.Statement | undefined;
  return (runs) => {
    let next = 0;
    for (; oneMoreRun && next + RUNS_AT_ONCE <= runs.length; next += RUNS_AT_ONCE) {
      many ??= db.prepare(text + oneMoreRun.repeat(RUNS_AT_ONCE - 1));
      many.run(...([] as unknown[]).concat(...runs.slice(next, next + RUNS_AT_ONCE)));
    }
    for (; next < runs.length; next++) statement.run(...runs[next]!);
    return [];
  };
}

/** The driver's own objects take twice as long to make as its lists of values. */
function reader(statement: Sqlite.Statement<unknown[], unknown[]>): Runner {
  const rowOf = rowMaker(statement.columns().map(({ name }) => name));
  return (runs) => {
    const rows: object[] = [];
    for (const parameters of runs)
      for (const values of statement.all(...parameters)) rows.push(rowOf(values));
    return rows;
  };
}
