import {
  Kysely,
  sql,
  type CompiledQuery,
  type Compilable,
  type Expression,
  type RawBuilder,
} from 'kysely';
import type { BatchShape, Engine } from './engine';
import { TABLES, type ColumnName, type ColumnType, type TableName, type Tables } from './tables';

export type Query = Compilable | RawBuilder<unknown>;

/** A statement whose text never changes. It is compiled once, and is known by this function. */
export type Statement = (builder: SqlBuilder) => Query;

/** Writes SQL for one engine and schema. It has no connection. */
export class SqlBuilder {
  readonly db: Kysely<Tables>;
  private readonly texts = new Map<Statement, string>();

  constructor(
    readonly engine: Engine,
    readonly schema?: string,
  ) {
    const db = new Kysely<Tables>({ dialect: engine.dialect });
    this.db = schema === undefined ? db : db.withSchema(schema);
  }

  compile(query: Query): CompiledQuery {
    return 'isRawBuilder' in query ? query.compile(this.db) : query.compile();
  }

  textOf(statement: Statement): string {
    let text = this.texts.get(statement);
    if (text === undefined) {
      text = this.compile(statement(this)).sql;
      this.texts.set(statement, text);
    }
    return text;
  }

  table(name: TableName): RawBuilder<unknown> {
    return this.schema === undefined ? sql.id(name) : sql.id(this.schema, name);
  }

  /** Quoted, and with its schema. */
  nameOf(table: TableName): string {
    return this.compile(this.table(table)).sql;
  }

  parameter(position: number): Expression<never> {
    return this.engine.batch.parameter(position);
  }

  isAnyOf(column: string, values: readonly (string | number)[]) {
    return this.engine.batch.isAnyOf(column, this.engine.batch.listOf(values));
  }

  selectEach<Table extends TableName, const Columns extends readonly ColumnName<Table>[]>(
    table: Table,
    columns: Columns,
    lookup: (...inputs: { [Index in keyof Columns]: Expression<never> }) => Expression<unknown>,
  ): Query {
    const spread = lookup as (...inputs: Expression<never>[]) => Expression<unknown>;
    return this.engine.batch.selectEach(this.shape(table, columns), (inputs) => spread(...inputs));
  }

  insertEach<Table extends TableName>(table: Table, columns: readonly ColumnName<Table>[]): Query {
    return this.engine.batch.insertEach(this.shape(table, columns));
  }

  /** Each input ends with the row's `seq`. */
  updateEach<Table extends TableName>(table: Table, columns: readonly ColumnName<Table>[]): Query {
    return this.engine.batch.updateEach(this.shape(table, [...columns, 'seq']));
  }

  lockEach<Table extends TableName>(
    table: Table,
    key: readonly ColumnName<Table>[],
    selected: readonly ColumnName<Table>[],
  ): Query {
    return this.engine.batch.lockEach(this.shape(table, key), selected);
  }

  private shape(table: TableName, names: readonly string[]): BatchShape {
    const types: Record<string, ColumnType> = TABLES[table];
    return {
      table: this.table(table),
      columns: names.map((name) => ({ name, type: types[name]! })),
    };
  }
}
