import { sql, type Compilable, type Expression, type SelectQueryBuilder } from 'kysely';
import type { Compiler, Query } from './compiler';
import type { BoundSql } from './driver';
import {
  Placeholder,
  type AnySelect,
  type Batch,
  type BatchSql,
  type LookupOptions,
  type Shape,
  type Values,
} from './engine';
import type { Column, ColumnName, TableName, Tables } from './tables';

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

const parameters = <Input>(ownOf?: (name: string) => Expression<unknown> | undefined) =>
  new Proxy({} as Inputs<Input>, {
    get: (_, name: string) => ownOf?.(name) ?? sql.val(new Placeholder(name)),
  });

/** A statement that is built for one use. */
export function query<Row>(build: (compiler: Compiler) => Query<Row>): Statement<Row> {
  return (compiler) => {
    const { sql: text, parameters } = compiler.compile(build(compiler));
    return { text, runs: [parameters] };
  };
}

/** A statement that is compiled once. Give the type of its input on the second argument of `build`. */
export function prepared<Input extends object, Row>(
  build: (compiler: Compiler, input: Inputs<Input>) => Query<Row>,
): (input: Input) => Statement<Row> {
  const withPlaceholders = (compiler: Compiler) => build(compiler, parameters<Input>());
  return (input) => (compiler) => compiler.prepared(withPlaceholders)([input as Values]);
}

/** A statement for many rows with these columns. It is compiled once for one row, and once for more. */
export function batched<Row, Input = Values>(
  table: TableName | undefined,
  names: readonly string[],
  make: (batch: BatchSql, shape: Shape, compiler: Compiler) => Batch,
) {
  const [forOne, forMany] = [true, false].map(
    (isOneRow) => (compiler: Compiler) =>
      make(compiler.engine.batch, { ...compiler.shapeOf(table, names), isOneRow }, compiler),
  );
  return (rows: readonly Input[], shared?: object): Statement<Row> => {
    if (rows.length === 0) return NOTHING;
    return (compiler) => {
      const { batch, bind } = compiler.preparedBatch(rows.length === 1 ? forOne! : forMany!);
      const runs = batch.runsOf(rows as readonly Values[]);
      return bind(shared ? runs.map((values) => Object.assign({}, values, shared)) : runs);
    };
  };
}

/**
 * One statement that finds the rows equal to any of many inputs, in no particular order. Each comes
 * with the position of its `input`. `select` picks the columns, and may narrow the rows further.
 * Its third argument has the `extra` values of each input, and those that all inputs share. With no
 * table, `select` starts from one empty row for each input.
 */
export function lookup<
  Table extends TableName,
  const Names extends ColumnName<Table>,
  Row,
  Given extends object = Record<never, never>,
  const Extra extends keyof Given & string = never,
>(
  table: Table | undefined,
  by: readonly Names[],
  select: (
    matching: SelectQueryBuilder<Tables, Table, object>,
    compiler: Compiler,
    given: Inputs<Given>,
  ) => Compilable<Row>,
  options: Pick<LookupOptions, 'lock'> & { extra?: Record<Extra, Column['type']> } = {},
): (
  inputs: readonly (Rows<Table, Names>[number] & Pick<Given, Extra>)[],
  shared?: Omit<Given, Extra>,
) => Statement<Row & { input: number }> {
  const types: Record<string, Column['type']> = options.extra ?? {};
  const extra = Object.entries(types).map(([name, type]) => ({ name, type }));
  return batched(table, by, (batch, shape, compiler) =>
    batch.lookup(
      shape,
      (rows, valueOf) => {
        const given = parameters<Given>((name) => (name in types ? valueOf(name) : undefined));
        return select(rows, compiler, given) as unknown as AnySelect;
      },
      { lock: options.lock, extra },
    ),
  );
}

/**
 * A LIMIT that the query planner cannot see. With a parameter, SQLite compiles the statement again
 * for each call. With a plain number, PostgreSQL may plan to sort all matching rows, if there are
 * few so far.
 */
export const atMost = (count: number) => sql<number>`(select ${sql.lit(count)})`;

/** Puts each row of a `lookup` at the position of its input. */
export function inOrder<Row extends { input: number }, Mapped>(
  count: number,
  rows: readonly Row[],
  map: (row: Row) => Mapped,
): (Mapped | undefined)[] {
  const ordered = new Array<Mapped | undefined>(count).fill(undefined);
  for (const row of rows) ordered[row.input] = map(row);
  return ordered;
}

export const bySeq = (seqs: readonly number[]) => seqs.map((seq) => ({ seq }));
