import { sql, type Expression, type RawBuilder, type SqlBool } from 'kysely';
import type { Compiler } from './compiler';
import type { Batch, BatchSql, Values } from './engine';
import { batched, type Rows, type Statement } from './statements';
import type { ColumnName, TableName, Tables } from './tables';

const followedBy = (batch: Batch, clause: RawBuilder<unknown>): Batch => ({
  ...batch,
  sql: sql`${batch.sql} ${clause}`,
});

/** The columns in which some row has a value. Leaving out the others makes a batch much cheaper. */
function filledColumns(rows: readonly Values[]): string[] {
  return Object.keys(rows[0] ?? {}).filter((name) => rows.some((row) => row[name] !== null));
}

type NewRow<Table extends TableName> = Omit<Tables[Table], 'seq'> & { seq?: number };

export function insert<Table extends TableName>(
  table: Table,
  rows: readonly NewRow<Table>[],
): Statement<never> {
  const names = filledColumns(rows);
  return batched(`insert ${table} ${names.join()}`, rows, (batch, compiler) =>
    batch.insert(compiler.shapeOf(table, names)),
  );
}

/** As `insert`, and gives each row's number, in order. */
export function insertNumbered<Table extends TableName>(
  table: Table,
  rows: readonly NewRow<Table>[],
): Statement<{ seq: number }> {
  const names = filledColumns(rows);
  return batched(`insertNumbered ${table} ${names.join()}`, rows, (batch, compiler) =>
    followedBy(batch.insert(compiler.shapeOf(table, names)), sql`returning seq`),
  );
}

export function insertMissing<Table extends TableName, const Names extends ColumnName<Table>>(
  table: Table,
  key: readonly Names[],
) {
  const make = (batch: BatchSql, compiler: Compiler) =>
    batch.insertMissing!(compiler.shapeOf(table, key));
  return (rows: Rows<Table, Names>) => batched<never>(make, rows, make);
}

/** How a column's new value follows from the one that it has and the one that is given. */
const CHANGES = {
  set: (_: Expression<unknown>, given: Expression<unknown>) => given,
  add: (old: Expression<unknown>, given: Expression<unknown>) => sql`${old} + ${given}`,
};

/** Changes rows by `seq`: the given columns, or else those that the first row has. */
export function update<Table extends TableName>(
  table: Table,
  rows: readonly (Partial<Tables[Table]> & { seq: number })[],
  change: keyof typeof CHANGES = 'set',
  names = Object.keys(rows[0] ?? {}),
): Statement<never> {
  return batched(`${change} ${table} ${names.join()}`, rows, (batch, compiler) =>
    batch.update(compiler.shapeOf(table, names), CHANGES[change]),
  );
}

/** Inserts each row, or changes the one that has its `key`. All rows have the same columns. */
export function upsert<Table extends TableName>(
  table: Table,
  key: readonly ColumnName<Table>[],
  rows: readonly NewRow<Table>[],
  change: keyof typeof CHANGES = 'set',
): Statement<never> {
  const names = Object.keys(rows[0] ?? {});
  return batched(`upsert ${table} ${change}`, rows, (batch, compiler) => {
    const assignments = names
      .filter((name) => !key.includes(name as ColumnName<Table>))
      .map(
        (name) =>
          sql`${sql.id(name)} = ${CHANGES[change](sql.id(table, name), sql.id('excluded', name))}`,
      );
    return followedBy(
      batch.insert(compiler.shapeOf(table, names)),
      sql`on conflict (${sql.join(key.map((name) => sql.id(name)))}) do update set ${sql.join(assignments)}`,
    );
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
  const make = (batch: BatchSql, compiler: Compiler): Batch => {
    const shape = compiler.shapeOf(table, by);
    const found = batch.lookup(shape, (rows) => rows.select('seq').where(where(compiler)), {});
    const columns = sql.join(returning.map((name) => sql.id(name)));
    return {
      ...found,
      sql: sql`delete from ${shape.quoted} where ${batch.isAmong('seq', sql`select seq from (${found.sql}) as found`)} returning ${columns}`,
    };
  };
  return (inputs: Rows<Table, Names>) => batched<Pick<Tables[Table], Returned>>(make, inputs, make);
}
