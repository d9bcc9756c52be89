/** The values of one result row, in the order selected. Integers may arrive as text. */
export type Row = readonly unknown[];
export type Input = readonly unknown[];
export type Durability = 'full' | 'normal';

/**
 * Statements run in the order of the calls. One that fails does so either at once, by throwing, or
 * together with all that were sent behind it, so that nothing runs on outside its transaction.
 */
export interface Connection {
  /** As the engine names it. Absent on the host's connections, whose settings are the host's business. */
  readonly durability?: string;
  /** Statements need not wait for answers, because the server refuses all that follow a failure. */
  readonly isPipelined?: boolean;
  query(sql: string, parameters?: Input): Row[] | Promise<Row[]>;
  /** Runs a statement from `BatchSql`, and answers with at most one row for each input. */
  queryEach(
    sql: string,
    inputs: readonly Input[],
  ): (Row | undefined)[] | Promise<(Row | undefined)[]>;
  /** Its state is unknown, so it must not be used again. */
  discard(): void;
}

export interface ConnectionSource {
  /** Lends one connection, for `borrower` alone. */
  lend<T>(borrower: (connection: Connection) => Promise<T>, waitMs: number): Promise<T>;
  /** Closes only what the source itself opened. */
  close(): Promise<void>;
}
