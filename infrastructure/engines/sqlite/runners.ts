import type Sqlite from 'better-sqlite3';
import type { BoundSql } from '../../sql/driver';

// Much of a statement's cost lies in crossing between JavaScript and SQLite, once for each run and
// once for each value that comes back. These runners cross as seldom as they can.

export type Runner = (runs: BoundSql['runs']) => object[];

const PLAIN_INSERT = /^(insert .* values (\([?, ]*\)))( returning seq)?$/;
const ROWS_PER_INSERT = 32;

export function runnerFor(db: Sqlite.Database, text: string): Runner {
  const [, insert, values, returning] = PLAIN_INSERT.exec(text) ?? [];
  if (insert) return inserter(db, insert, values!, returning !== undefined);
  const statement = db.prepare<unknown[], unknown[]>(text);
  if (statement.reader) return reader(statement.raw());
  return (runs) => {
    for (const run of runs) statement.run(...run);
    return [];
  };
}

/** Joins runs into inserts of many rows. SQLite numbers the rows of one insert in order. */
function inserter(db: Sqlite.Database, text: string, values: string, isNumbered: boolean): Runner {
  const one = db.prepare(text);
  let many: Sqlite.Statement | undefined;
  return (runs) => {
    const rows: { seq: number }[] = [];
    for (let next = 0, count; next < runs.length; next += count) {
      count = next + ROWS_PER_INSERT <= runs.length ? ROWS_PER_INSERT : 1;
      const { lastInsertRowid } =
        count === 1
          ? one.run(...runs[next]!)
          : (many ??= db.prepare(text + `, ${values}`.repeat(count - 1))).run(
              ...([] as unknown[]).concat(...runs.slice(next, next + count)),
            );
      if (!isNumbered) continue;
      for (let left = count - 1; left >= 0; left--)
        rows.push({ seq: Number(lastInsertRowid) - left });
    }
    return rows;
  };
}

/** Naming the values here takes half as long as having the driver make the objects. */
function reader(statement: Sqlite.Statement<unknown[], unknown[]>): Runner {
  const names = statement.columns().map(({ name }) => name);
  // Most values of a key are 0, and copying them all at once is faster than setting each.
  const zeros = Object.fromEntries(names.map((name) => [name, 0]));
  return (runs) => {
    const rows: object[] = [];
    for (const parameters of runs) {
      for (const values of statement.all(...parameters)) {
        const row: Record<string, unknown> = { ...zeros };
        for (let index = 0; index < names.length; index++)
          if (values[index] !== 0) row[names[index]!] = values[index];
        rows.push(row);
      }
    }
    return rows;
  };
}
