import type { Dialect, Expression, Kysely, RawBuilder, SelectQueryBuilder } from 'kysely';
import type { FoldGateError } from '../../domain/fold-gate-error';
import type { SchemaDialect } from '../../migrations/migration';
import type { Connection, Mode } from './driver';
import type { Column } from './tables';

export type Values = Readonly<Record<string, unknown>>;

/** Stands for a parameter in a statement that is compiled once. Its value comes by name. */
export class Placeholder {
  constructor(readonly name: string) {}
}

type AnyTables = Record<string, Record<string, unknown>>;
export type AnyDb = Kysely<AnyTables>;
export type AnySelect = SelectQueryBuilder<AnyTables, string, object>;

/** SQL for many rows at once, however the engine does that fastest. */
export interface Batch {
  readonly sql: RawBuilder<unknown>;
  /** For each run of the statement, the values of its placeholders. */
  runsOf(rows: readonly Values[]): readonly Values[];
}

/** The table, and the columns that each row of a batch has values for. */
export interface Shape {
  readonly db: AnyDb;
  readonly table: string;
  /** The table's name, quoted and with its schema. */
  readonly quoted: RawBuilder<unknown>;
  readonly columns: readonly Column[];
}

export interface BatchSql {
  /**
   * Selects the table's rows that equal an input, each with that input's position as `input`.
   * With `lock`, they stay as they are until the commit.
   */
  lookup(
    shape: Shape,
    select: (matching: AnySelect) => AnySelect,
    options: { lock?: boolean; isOneInput?: boolean },
  ): Batch;
  /** An "on conflict" or "returning" clause may follow it. */
  insert(shape: Shape): Batch;
  /** Inserts those rows that the table lacks. The columns are a unique key. Only where `lockOrCreate` needs it. */
  insertMissing?(shape: Shape): Batch;
  /** One of the columns is `seq`. `assign` makes a column's new value from its old and given ones. */
  update(
    shape: Shape,
    assign: (old: Expression<unknown>, given: Expression<unknown>) => Expression<unknown>,
  ): Batch;
  /** Gives `count` unused values for `seq`, all above `floor`, as runs from `first` to `last`. */
  reserve(
    table: RawBuilder<unknown>,
    name: string,
    parts: Record<'count' | 'floor', Expression<number>>,
  ): RawBuilder<{ first: number; last: number }>;
  /** A condition that finds its rows through the column's index. */
  isAmong(column: string, select: RawBuilder<unknown>): RawBuilder<boolean>;
  /** An aggregate: the values as one text, with commas between them. */
  joined(value: Expression<unknown>): RawBuilder<string | null>;
}

/** What a repository can do towards locking rows by a unique key. Results are in the keys' order. */
export interface LockSteps<Key, Row> {
  lock(keys: readonly Key[]): Promise<(Row | undefined)[]>;
  create(keys: readonly Key[]): Promise<Row[]>;
  createMissing(keys: readonly Key[]): Promise<unknown>;
}

export interface SchemaSql extends SchemaDialect {
  /** Gives a row if the table is there. */
  findTable(name: string, schema: string | undefined): RawBuilder<unknown>;
  /** Runs before migrations, in their transaction. */
  preamble(schema: string | undefined): string[];
}

/** How a unit begins on the host's Kysely instance. */
export interface HostSql {
  /** Absent where the engine has only one. */
  isolationOf(mode: Mode): 'read committed' | 'repeatable read' | undefined;
  /** Runs first in a transaction that Kysely began for us. */
  begin(connection: Connection, mode: Mode, waitMs: number): Promise<unknown>;
  /** Whether a savepoint outside a transaction begins one, and so would commit without the host. */
  readonly savepointBeginsTransaction: boolean;
  /** Runs first in a savepoint of the host's own transaction. */
  beginSavepoint(connection: Connection): unknown;
}

/** All that differs between the databases. */
export interface Engine {
  /** Only compiles: statements run on a `Connection`. */
  readonly dialect: Dialect;
  readonly batch: BatchSql;
  readonly schema: SchemaSql;
  readonly host: HostSql;
  /** Shuts other writers out of the keys' rows until the commit, and creates the missing ones. */
  lockOrCreate<Key, Row>(keys: readonly Key[], steps: LockSteps<Key, Row>): Promise<Row[]>;
  /** Waits for the table's writers, and shuts out new ones until the commit. Readers go on. */
  lockTable(table: RawBuilder<unknown>): RawBuilder<unknown>[];
  explain(error: unknown, wasCommitting?: boolean): FoldGateError;
}
