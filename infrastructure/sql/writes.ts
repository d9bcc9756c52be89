import { sql, type Expression, type SqlBool } from 'kysely';
import type { Compiler } from './compiler';
import type { Values } from './engine';
import { memoized } from './memoized';
import { batched, prepared, type Rows } from './statements';
import type { ColumnName, TableName, Tables } from './tables';

type Input<Table extends TableName, Names extends ColumnName<Table>> = Rows<Table, Names>[number];

/**
 * The columns that are not named take their defaults. So do those that are null in every row, which
 * makes a batch a tenth faster. Each column has one bit of `filled`, so a table can have up to 32.
 */
export function insert<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  names: readonly Names[],
) {
  const insertOf = memoized((filled: number) => {
    const columns = names.filter((_, bit) => filled & (1 << bit));
    return batched<never>(table, columns, (batch, shape) => batch.insert(shape));
  });
  return (rows: Rows<Table, Names>) => {
    let filled = 0;
    for (let bit = 0; bit < names.length; bit++)
      if (isFilled(rows, names[bit]!)) filled |= 1 << bit;
    return insertOf(filled)(rows);
  };
}

function isFilled(rows: readonly Values[], name: string): boolean {
  for (const row of rows) if (row[name] !== null) return true;
  return false;
}

export function insertMissing<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  key: readonly Names[],
) {
  return batched<never, Input<Table, Names>>(table, key, (batch, shape) =>
    batch.insertMissing!(shape),
  );
}

/** Gives the statements to send, in order. */
export function insertMissingIfFree<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  key: readonly Names[],
) {
  const stage = batched(table, key, (batch, shape) => batch.insertMissingIfFree!(shape)[0]);
  const insert = prepared(
    (compiler) => compiler.engine.batch.insertMissingIfFree!(compiler.shapeOf(table, key))[1],
  );
  return (rows: Rows<Table, Names>) => [stage(rows), insert({})];
}

/** Changes rows by `seq`, which is one of the `names`. */
export function update<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  names: readonly Names[],
) {
  return batched<never, Input<Table, Names>>(table, names, (batch, shape) => batch.update(shape));
}

/** Inserts each row, or sets or adds to the `names` of the one that has its `key`. */
export function upsert<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  key: readonly Names[],
  names: readonly Names[],
  change: 'set' | 'add' = 'set',
) {
  const assignments = names.map((name) => {
    const base = change === 'add' ? sql`${sql.id(table, name)} + ` : sql``;
    return sql`${sql.id(name)} = ${base}${sql.id('excluded', name)}`;
  });
  return batched<never, Input<Table, Names>>(table, [...key, ...names], (batch, shape) => {
    const plain = batch.insert(shape);
    return {
      sql: sql`${plain.sql} on conflict (${sql.join(key.map((name) => sql.id(name)))}) do update set ${sql.join(assignments)}`,
      runsOf: (rows) => plain.runsOf(rows),
    };
  });
}

/** Removes the rows that a `lookup` would find and that meet `where`, and gives some of their columns. */
export function removal<
  Table extends TableName,
  const Names extends ColumnName<Table>,
  const Returned extends ColumnName<Table>,
>(
  table: Table,
  by: readonly Names[],
  returning: readonly Returned[],
  where: (compiler: Compiler) => Expression<SqlBool> = () => sql`true`,
) {
  type Removed = Pick<Tables[Table], Returned>;
  return batched<Removed, Input<Table, Names>>(table, by, (batch, shape, compiler) => {
    const found = batch.lookup(shape, (rows) => rows.select('seq').where(where(compiler)), {});
    const columns = returning.map((name) => sql.id(name));
    return {
      ...found,
      sql: sql`delete from ${shape.quoted} where ${batch.isAmong('seq', sql`select seq from (${found.sql}) as found`)} ${columns.length > 0 ? sql`returning ${sql.join(columns)}` : sql``}`,
    };
  });
}
