import { sql, type Expression, type SqlBool } from 'kysely';
import type { Compiler, MakeBatch } from './compiler';
import type { Values } from './engine';
import { memoized } from './memoized';
import { batched, prepared, type Rows } from './statements';
import type { ColumnName, TableName, Tables } from './tables';

/**
 * The columns that are not named take their defaults. So do those that are null in every row, which
 * makes a batch a tenth faster. Each column has one bit of `filled`, so a table can have up to 32.
 */
export function insert<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  names: readonly Names[],
) {
  const makeFor = memoized(
    (filled: number): MakeBatch =>
      (batch, compiler) =>
        batch.insert(
          compiler.shapeOf(
            table,
            names.filter((_, bit) => filled & (1 << bit)),
          ),
        ),
  );
  return (rows: Rows<Table, Names>) => {
    let filled = 0;
    for (let bit = 0; bit < names.length; bit++)
      if (isFilled(rows, names[bit]!)) filled |= 1 << bit;
    return batched<never>(makeFor(filled), rows);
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
  const make: MakeBatch = (batch, compiler) => batch.insertMissing!(compiler.shapeOf(table, key));
  return (rows: Rows<Table, Names>) => batched<never>(make, rows);
}

/** Gives the statements to send, in order. */
export function insertMissingIfFree<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  key: readonly Names[],
) {
  const partsOf = (compiler: Compiler) =>
    compiler.engine.batch.insertMissingIfFree!(compiler.shapeOf(table, key));
  const stage: MakeBatch = (_, compiler) => partsOf(compiler)[0];
  const insert = prepared((compiler) => partsOf(compiler)[1]);
  return (rows: Rows<Table, Names>) => [batched<unknown>(stage, rows), insert({})];
}

/** Changes rows by `seq`, which is one of the `names`. */
export function update<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  names: readonly Names[],
) {
  const make: MakeBatch = (batch, compiler) => batch.update(compiler.shapeOf(table, names));
  return (rows: Rows<Table, Names>) => batched<never>(make, rows);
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
  const make: MakeBatch = (batch, compiler) => {
    const plain = batch.insert(compiler.shapeOf(table, [...key, ...names]));
    return {
      sql: sql`${plain.sql} on conflict (${sql.join(key.map((name) => sql.id(name)))}) do update set ${sql.join(assignments)}`,
      runsOf: (rows) => plain.runsOf(rows),
    };
  };
  return (rows: Rows<Table, Names>) => batched<never>(make, rows);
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
  const make: MakeBatch = (batch, compiler) => {
    const shape = compiler.shapeOf(table, by);
    const found = batch.lookup(shape, (rows) => rows.select('seq').where(where(compiler)), {});
    const columns = returning.map((name) => sql.id(name));
    return {
      ...found,
      sql: sql`delete from ${shape.quoted} where ${batch.isAmong('seq', sql`select seq from (${found.sql}) as found`)} ${columns.length > 0 ? sql`returning ${sql.join(columns)}` : sql``}`,
    };
  };
  return (inputs: Rows<Table, Names>) => batched<Pick<Tables[Table], Returned>>(make, inputs);
}
