import { Kysely, sql, type Compilable, type CompiledQuery, type RawBuilder } from 'kysely';
import { parameterFiller } from './accessors';
import type { BoundSql } from './driver';
import { type AnyDb, type Batch, type Engine, type Shape, type Values } from './engine';
import { memoized } from './memoized';
import { columnsOf, type TableName, type Tables } from './tables';

export type Query<Row> = Compilable<Row> | RawBuilder<Row>;

/** Writes SQL for one engine and schema, and remembers what it has compiled. It has no connection. */
export class Compiler {
  readonly db: Kysely<Tables>;

  constructor(
    readonly engine: Engine,
    readonly schema?: string,
  ) {
    const db = new Kysely<Tables>({ dialect: engine.dialect });
    this.db = schema === undefined ? db : db.withSchema(schema);
  }

  compile(query: Query<unknown>): CompiledQuery {
    return 'isRawBuilder' in query ? query.compile(this.db) : query.compile();
  }

  /** Compiles now, and gives a function that fills in the placeholders. */
  private binderOf(
    query: Query<unknown>,
    oneMoreRun?: string,
  ): (runs: readonly Values[]) => BoundSql {
    const { sql: text, parameters } = this.compile(query);
    const fill = parameterFiller(parameters);
    return (runs) => ({ text, runs: runs.map(fill), oneMoreRun });
  }

  readonly prepared = memoized((build: (compiler: Compiler) => Query<unknown>) =>
    this.binderOf(build(this)),
  );

  readonly preparedBatch = memoized((make: (compiler: Compiler) => Batch) => {
    const batch = make(this);
    return { batch, bind: this.binderOf(batch.sql, batch.oneMoreRun) };
  });

  table(name: string): RawBuilder<unknown> {
    return this.schema === undefined ? sql.id(name) : sql.id(this.schema, name);
  }

  /** Quoted, and with its schema. */
  nameOf(table: string): string {
    return this.compile(this.table(table)).sql;
  }

  shapeOf(table: TableName | undefined, names: readonly string[]): Shape {
    const db = this.db as unknown as AnyDb;
    if (!table) return { db, quoted: sql``, columns: [] };
    return { db, table, quoted: this.table(table), columns: columnsOf(table, names) };
  }
}
