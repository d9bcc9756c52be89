import type { Dialect, Expression, RawBuilder, SqlBool } from 'kysely';
import type { FoldGateError } from '../../domain/fold-gate-error';
import type { SchemaDialect } from '../../migrations/migration';
import type { Connection, Input, Row } from './connection';
import type { ColumnType } from './tables';

export type EngineName = 'sqlite' | 'postgres';

type Subquery = Expression<unknown> & { limit(rows: Expression<number>): Expression<unknown> };

export interface BatchShape {
  readonly table: Expression<unknown>;
  /** The columns that each input gives values for, in order. */
  readonly columns: readonly { readonly name: string; readonly type: ColumnType }[];
}

/** Statements that apply to each of many inputs, however the engine does that fastest. */
export interface BatchSql {
  /** `lookup` must use the inputs once each and in order, and find at most one row. */
  selectEach(
    shape: BatchShape,
    lookup: (inputs: Expression<never>[]) => Expression<unknown>,
  ): RawBuilder<unknown>;
  /** One statement that looks up each text in `list`. `matches` is the condition on its column. */
  selectAny(
    column: string,
    list: Expression<never>,
    lookup: (matches: Expression<SqlBool>) => Subquery,
  ): RawBuilder<unknown>;
  /** Answers with each new row's `seq`, unless that is one of the columns. */
  insertEach(shape: BatchShape): RawBuilder<unknown>;
  /** The last column is the row's `seq`. */
  updateEach(shape: BatchShape): RawBuilder<unknown>;
  /** Reads and locks rows by a unique key. An engine with row locks also creates the missing ones. */
  lockEach(shape: BatchShape, selected: readonly string[]): RawBuilder<unknown>;
  /**
   * Takes a count, and gives that many new numbers for `table`, all above `floor`, each beside the
   * `other` value of the one row `from`. Numbers that form a run may be given as their last alone.
   */
  reserveSeqs(
    parts: { table: string } & Record<'floor' | 'other' | 'from', Expression<unknown>>,
  ): RawBuilder<unknown>;
  /** Ends a select whose rows are to stay as they are until the commit. */
  readonly forUpdate: Expression<unknown>;
  /** A parameter, counted from 1. Use each once and in order. */
  parameter(position: number): Expression<never>;
  /** `list` is a parameter whose value came from `listOf`. */
  isAnyOf(column: string, list: unknown): Expression<SqlBool>;
  listOf(values: readonly (string | number)[]): unknown;
  /** `Connection.queryEach`, given only a way to run one statement. */
  queryEach(
    query: (sql: string, parameters: Input) => Promise<Row[]>,
    sql: string,
    inputs: readonly Input[],
  ): Promise<(Row | undefined)[]>;
}

export interface TransactionSql {
  /** Whether a unit locks only its own rows. It then has to take them in sorted order. */
  readonly locksRows: boolean;
  beginWrite(connection: Connection, waitMs: number): unknown;
  readonly beginSnapshot: string;
  /** What a unit inside the host's transaction runs first. */
  readonly firstInHost: string;
}

export interface SchemaSql extends SchemaDialect {
  /** Gives a row if the table is there. */
  findTable(name: string, schema: string | undefined): RawBuilder<unknown>;
  /** Runs before migrations, in their transaction. */
  preamble(schema: string | undefined): string[];
  /** Runs after rows were inserted with their own `seq`. */
  resumeSerial(table: string): RawBuilder<unknown>[];
  /** Settings of a database that we opened and that is, or is about to be, ours. */
  readonly adopt: readonly string[];
  /** Clears deleted content out of side files. Its first value is not 0 if that has to wait. */
  readonly scrub?: string;
}

export interface Engine {
  /** Only compiles: statements run on a `Connection`. */
  readonly dialect: Dialect;
  readonly batch: BatchSql;
  readonly transaction: TransactionSql;
  readonly schema: SchemaSql;
  explain(error: unknown, wasCommitting?: boolean): FoldGateError;
}
