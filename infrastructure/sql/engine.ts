import {
  sql,
  type Dialect,
  type Expression,
  type Kysely,
  type RawBuilder,
  type SelectQueryBuilder,
} from 'kysely';
import type { FoldGateError } from '../../domain/fold-gate-error';
import type { SchemaDialect } from '../../migrations/migration';
import type { BoundSql, Connection, Mode } from './driver';
import type { Column } from './tables';

export type Values = Readonly<Record<string, unknown>>;

/** A named parameter of a statement that is compiled once. */
export class Placeholder {
  constructor(readonly name: string) {}
}

type AnyTables = Record<string, Record<string, unknown>>;
export type AnyDb = Kysely<AnyTables>;
export type AnySelect = SelectQueryBuilder<AnyTables, string, object>;

/** Stands in for the table where a `lookup` has none. */
export const ONE_ROW = sql`(select 1)`.as('one');

/** SQL for many rows at once, however the engine does that fastest. */
export interface Batch {
  readonly sql: RawBuilder<unknown>;
  /** For each run of the statement, the values of its placeholders. */
  runsOf(rows: readonly Values[]): readonly Values[];
  readonly oneMoreRun?: BoundSql['oneMoreRun'];
}

/** The table, and the columns that each row of a batch has values for. */
export interface Shape {
  readonly db: AnyDb;
  /** Absent only in a `lookup` that makes one row for each input. */
  readonly table?: string;
  /** The table's name, quoted and with its schema. */
  readonly quoted: RawBuilder<unknown>;
  readonly columns: readonly Column[];
  /** A batch of one row gets a simpler statement, which makes a lone caller's write a fifth faster. */
  readonly isOneRow?: boolean;
}

export interface LookupOptions {
  /** The rows stay as they are until the commit. `'ifFree'` leaves out those that someone else has locked. */
  readonly lock?: 'always' | 'ifFree';
  /** More values that each input has, and that no column has to equal. */
  readonly extra?: readonly Column[];
}

export interface BatchSql {
  /**
   * Selects the table's rows that equal an input, each with that input's position as `input`.
   * `valueOf` gives one of the input's values by name.
   */
  lookup(
    shape: Shape,
    select: (matching: AnySelect, valueOf: (name: string) => Expression<unknown>) => AnySelect,
    options: LookupOptions,
  ): Batch;
  /** An "on conflict" clause may follow it. */
  insert(shape: Shape): Batch;
  /** Inserts those rows that the table lacks. The columns are a unique key. Only where `lockOrCreate` needs it. */
  insertMissing?(shape: Shape): Batch;
  /** The same, but it leaves out a row that another transaction is inserting, and does not wait. */
  insertMissingIfFree?(shape: Shape): [stage: Batch, insert: RawBuilder<unknown>];
  /** Finds each row by `seq`, which is one of the columns. No two rows have the same. */
  update(shape: Shape): Batch;
  /** Gives `count` unused values for `seq`, all above `floor`, as runs from `first` to `last`. */
  reserve(
    table: RawBuilder<unknown>,
    name: string,
    parts: Record<'count' | 'floor', Expression<number>>,
  ): RawBuilder<{ first: number; last: number }>;
  /** A condition that finds its rows through the column's index. */
  isAmong(column: string, select: RawBuilder<unknown>): RawBuilder<boolean>;
  /** A table with a row for each item of a JSON list, in the column `value`. */
  itemsOf(text: Expression<unknown>): RawBuilder<unknown>;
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
  /** Gives a row for each table of ours, in the schema of this one, whose rows may be hidden from the role. */
  readonly findGuardedTables?: (table: string) => RawBuilder<unknown>;
  /** Gives a row while another connection migrates. Without it, the driver waits by itself. */
  readonly findMigration?: RawBuilder<unknown>;
  /** Runs before migrations, in their transaction. */
  preamble(schema: string | undefined): string[];
}

/** How a unit begins on the host's Kysely instance. */
export interface HostSql {
  /** Gives `undefined` where the engine has only one isolation level. */
  isolationOf(mode: Mode): 'read committed' | 'repeatable read' | undefined;
  /** Runs first in a transaction that Kysely began for us. */
  begin(connection: Connection, mode: Mode, waitMs: number): Promise<unknown>;
  /** Whether a savepoint outside a transaction begins one, and so would commit without the host. */
  readonly savepointBeginsTransaction: boolean;
  /** These run first and last in the savepoint of a write in the host's own transaction. */
  readonly beforeWrite: BoundSql[];
  readonly afterWrite: BoundSql[];
}

/** Ways to keep the query planner from reading a whole table or index for each page of a job. */
export interface PlannerHints {
  /** The column's value, written so that none of its indexes can be used. */
  unindexed(column: string, type: 'text' | 'integer'): RawBuilder<unknown>;
  /** Whether the table has such a row. It is looked up anew for each outer row. */
  hasRow(table: Expression<unknown>, condition: Expression<unknown>): RawBuilder<boolean>;
}

/** All that differs between the databases. */
export interface Engine {
  /** Only compiles: statements run on a `Connection`. */
  readonly dialect: Dialect;
  readonly batch: BatchSql;
  readonly schema: SchemaSql;
  readonly host: HostSql;
  readonly planner: PlannerHints;
  /**
   * Locks the keys' rows until the commit, and creates the missing ones. It gives `undefined` for a
   * row that it did not get.
   */
  lockOrCreate<Key, Row>(
    keys: readonly Key[],
    steps: LockSteps<Key, Row>,
  ): Promise<(Row | undefined)[]>;
  /** Waits for the table's writers, and shuts out new ones until the commit. Readers go on. */
  lockTable(table: RawBuilder<unknown>, waitMs: number): RawBuilder<unknown>[];
  /**
   * Locks the table's one row. `'rely'` and `'change'` block each other, and `'rely'` fails if its
   * snapshot is older than a change.
   */
  guardRow(table: RawBuilder<unknown>, intent: 'rely' | 'change'): RawBuilder<unknown>[];
  explain(error: unknown, wasCommitting?: boolean): FoldGateError;
}
