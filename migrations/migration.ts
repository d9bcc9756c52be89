import type { ColumnDefinitionBuilder, Compilable, Expression, Kysely, RawBuilder } from 'kysely';

/** What the engines spell differently in a table definition. */
export interface SchemaDialect {
  /** Text compares byte for byte, and integers have 64 bits. */
  readonly types: Readonly<Record<'text' | 'integer' | 'real', Expression<unknown>>>;
  /** A primary key that the database numbers. */
  serial(this: void, column: ColumnDefinitionBuilder): ColumnDefinitionBuilder;
  /** The same, but a deleted row's number never comes back. */
  lastingSerial(this: void, column: ColumnDefinitionBuilder): ColumnDefinitionBuilder;
  readonly tableOptions: Expression<unknown>;
  /** An aggregate: a JSON text that has a list of these values for each row. */
  jsonRows(values: Expression<unknown>): RawBuilder<string>;
  /** For a table whose rows are changed again and again. */
  leaveRoomForChanges(quotedTable: string, fillPercent?: number): RawBuilder<unknown>[];
  /** Runs after rows were inserted with their own `seq`. New numbers will be above those and `floor`. */
  resumeSerial(quotedTable: string, floor: number): RawBuilder<unknown>[];
}

export interface MigrationContext {
  readonly db: Kysely<Record<string, Record<string, unknown>>>;
  readonly dialect: SchemaDialect;
  /** The policy of a new database, as JSON. */
  readonly policy: string;
  /** For a stored policy that lacks it. */
  readonly actorShare: number;
  /** A table's name, quoted and with its schema. */
  nameOf(this: void, table: string): string;
}

/** Frozen once released. Its statements take no parameters, so that they can be printed. */
export interface Migration {
  readonly name: string;
  statements(context: MigrationContext): (Compilable | RawBuilder<unknown>)[];
}
