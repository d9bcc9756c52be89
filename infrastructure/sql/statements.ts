import { sql, type Expression, type SelectQueryBuilder } from 'kysely';
import type { Compiler, MakeBatch, Query } from './compiler';
import type { BoundSql } from './driver';
import { Placeholder, type AnySelect, type Values } from './engine';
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
export type Rows<Table extends TableName, Names extends ColumnName<Table>> = readonly Readonly<
  Pick<Tables[Table], Names>
>[];

const parameters = <Input>() =>
  new Proxy({} as Inputs<Input>, { get: (_, name: string) => sql.val(new Placeholder(name)) });

/** A statement that is built for one use. */
export function query<Row>(build: (compiler: Compiler) => Query<Row>): Statement<Row> {
  return (compiler) => compiler.binderOf(build(compiler))([{}]);
}

/** A statement that is compiled once. Give the type of its input on the second argument of `build`. */
export function prepared<Input extends object, Row>(
  build: (compiler: Compiler, input: Inputs<Input>) => Query<Row>,
): (input: Input) => Statement<Row> {
  const withPlaceholders = (compiler: Compiler) => build(compiler, parameters<Input>());
  return (input) => (compiler) => compiler.prepared(withPlaceholders)([input as Values]);
}

/** A statement for many rows. It is compiled once for each `make`. */
export function batched<Row>(
  make: MakeBatch,
  rows: readonly Values[],
  shared?: object,
): Statement<Row> {
  if (rows.length === 0) return NOTHING;
  return (compiler) => {
    const { batch, bind } = compiler.preparedBatch(make);
    const runs = batch.runsOf(rows);
    return bind(shared ? runs.map((values) => ({ ...values, ...shared })) : runs);
  };
}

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
    (isOneInput): MakeBatch =>
      (batch, compiler) =>
        batch.lookup(
          compiler.shapeOf(table, by),
          (rows) => select(rows, compiler, parameters<Shared>()) as unknown as AnySelect,
          { lock, isOneInput },
        ),
  );
  return (inputs: Rows<Table, Names>, shared?: Shared) => {
    const make = inputs.length === 1 ? forOne! : forMany!;
    return batched<Row & { input: number }>(make, inputs, shared);
  };
}

/**
 * A limit whose value no planner knows. For a parameter, SQLite compiles the statement again at each
 * call. For a number, PostgreSQL may plan to sort all matching rows, if there are few so far.
 */
export const atMost = (count: number) => sql<number>`(select ${sql.lit(count)})`;

export const bySeq = (seqs: readonly number[]) => seqs.map((seq) => ({ seq }));
