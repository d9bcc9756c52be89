import { Kysely, sql, type Compilable, type CompiledQuery, type RawBuilder } from 'kysely';
import type { AnyDb, Engine, Shape } from './engine';
import { columnsOf, type TableName, type Tables } from './tables';

export type Query<Row> = Compilable<Row> | RawBuilder<Row>;

/** Writes SQL for one engine and schema, and remembers what it has compiled. It has no connection. */
export class Compiler {
  readonly db: Kysely<Tables>;
  private readonly remembered = new Map<unknown, unknown>();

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

  once<T>(key: unknown, make: () => T): T {
    let made = this.remembered.get(key) as T | undefined;
    if (made === undefined) this.remembered.set(key, (made = make()));
    return made;
  }

  table(name: string): RawBuilder<unknown> {
    return this.schema === undefined ? sql.id(name) : sql.id(this.schema, name);
  }

  /** Quoted, and with its schema. */
  nameOf(table: string): string {
    return this.compile(this.table(table)).sql;
  }

  shapeOf(table: TableName, names: readonly string[]): Shape {
    const columns = columnsOf(table, names);
    return { db: this.db as unknown as AnyDb, table, quoted: this.table(table), columns };
  }
}
