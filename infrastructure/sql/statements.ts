import {
  sql,
  type Expression,
  type RawBuilder,
  type SelectQueryBuilder,
  type SqlBool,
} from 'kysely';
import type { Compiler, Query } from './compiler';
import type { BoundSql } from './driver';
import { Placeholder, type AnySelect, type Batch, type BatchSql, type Values } from './engine';
import type { ColumnName, TableName, Tables } from './tables';

/** What a session sends, typed by the rows that come back. */
export interface Statement<Row> {
  (compiler: Compiler): BoundSql;
  readonly rowType?: Row;
}

/** The statement for a batch of no rows. */
export const NOTHING: Statement<never> = () => ({ text: '', runs: [] });

export type RowOf<Make extends (...args: never[]) => Statement<unknown>> = NonNullable<
  ReturnType<Make>['rowType']
>;

/** The placeholders for a statement's input, by name. */
export type Inputs<Input> = { readonly [Name in keyof Input]: Expression<Input[Name]> };
type Rows<Table extends TableName, Names extends ColumnName<Table>> = readonly Readonly<
  Pick<Tables[Table], Names>
>[];

const parameters = <Input>() =>
  new Proxy({} as Inputs<Input>, { get: (_, name: string) => sql.val(new Placeholder(name)) });

/** Compiles now, and gives a function that fills in the placeholders. */
function binderOf(compiler: Compiler, query: Query<unknown>) {
  const { sql: text, parameters } = compiler.compile(query);
  const names = parameters.map((each) => (each instanceof Placeholder ? each.name : undefined));
  const bind = (values: Values) => {
    const bound = parameters.slice();
    for (let index = 0; index < names.length; index++)
      if (names[index] !== undefined) bound[index] = values[names[index]!];
    return bound;
  };
  return (runs: readonly Values[]): BoundSql => ({ text, runs: runs.map(bind) });
}

/** A statement that is built for one use. */
export function query<Row>(build: (compiler: Compiler) => Query<Row>): Statement<Row> {
  return (compiler) => binderOf(compiler, build(compiler))([{}]);
}

/** A statement that is compiled once. Give the type of its input on the second argument of `build`. */
export function prepared<Input extends object, Row>(
  build: (compiler: Compiler, input: Inputs<Input>) => Query<Row>,
): (input: Input) => Statement<Row> {
  return (input) => (compiler) =>
    compiler.once(build, () => binderOf(compiler, build(compiler, parameters<Input>())))([
      input as Values,
    ]);
}

function batched<Row>(
  key: unknown,
  rows: readonly Values[],
  make: (batch: BatchSql, compiler: Compiler) => Batch,
  shared?: object,
): Statement<Row> {
  if (rows.length === 0) return NOTHING;
  return (compiler) => {
    const { batch, bind } = compiler.once(key, () => {
      const batch = make(compiler.engine.batch, compiler);
      return { batch, bind: binderOf(compiler, batch.sql) };
    });
    const runs = batch.runsOf(rows);
    return bind(shared ? runs.map((values) => ({ ...values, ...shared })) : runs);
  };
}

const followedBy = (batch: Batch, clause: RawBuilder<unknown>): Batch => ({
  ...batch,
  sql: sql`${batch.sql} ${clause}`,
});

/**
 * One statement that finds the rows equal to any of many inputs, in no particular order. Each comes
 * with the position of its `input`. `select` picks the columns, and may narrow the rows further.
 */
export function lookup<
  Table extends TableName,
  const Names extends ColumnName<Table>,
  Row,
  Shared extends object = Record<never, never>,
>(
  table: Table,
  by: readonly Names[],
  select: (
    matching: SelectQueryBuilder<Tables, Table, object>,
    compiler: Compiler,
    shared: Inputs<Shared>,
  ) => SelectQueryBuilder<Tables, Table, Row>,
  { lock = false } = {},
) {
  const [forOne, forMany] = [true, false].map(
    (isOneInput) => (batch: BatchSql, compiler: Compiler) =>
      batch.lookup(
        compiler.shapeOf(table, by),
        (rows) => select(rows, compiler, parameters<Shared>()) as unknown as AnySelect,
        { lock, isOneInput },
      ),
  );
  return (inputs: Rows<Table, Names>, shared?: Shared) => {
    const make = inputs.length === 1 ? forOne! : forMany!;
    return batched<Row & { input: number }>(make, inputs, make, shared);
  };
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

export const bySeq = (seqs: readonly number[]) => seqs.map((seq) => ({ seq }));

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
    batch.insertMissing(compiler.shapeOf(table, key));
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
