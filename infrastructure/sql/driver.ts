export type Durability = 'full' | 'normal';

export interface BoundSql {
  readonly text: string;
  /** The statement runs once for each list of parameters. */
  readonly runs: readonly (readonly unknown[])[];
  /** If this is appended to `text`, the statement does the work of one more run. */
  readonly oneMoreRun?: string;
}

/**
 * Statements run in the order of the calls. One that fails does so at once, by throwing, or else
 * none that was sent behind it can take effect outside the transaction.
 */
export interface Connection {
  /** Gives the rows of all runs, with every number as a number. */
  run(sql: BoundSql): object[] | Promise<object[]>;
  /** Runs a statement that the COMMIT need not wait for. If it fails, so do later ones, and the COMMIT. */
  defer?(sql: BoundSql): void;
  /** Whether statements that are run without waiting in between share a round trip. */
  readonly isPipelined?: boolean;
}

/**
 * `read` is one statement or several unrelated ones, and `snapshot` sees one moment. `setUp` is a
 * write that may find no tables yet, and whose statements may take long.
 */
export type Mode = 'read' | 'snapshot' | 'write' | 'setUp';

export const isWriting = (mode: Mode) => mode === 'write' || mode === 'setUp';

/** How long a server may stay silent before its connection counts as stalled. */
export const STALL_MS = 10_000;

export function stallMsOf(mode: Mode): number {
  return mode === 'setUp' ? 60 * 60_000 : STALL_MS;
}

/** One way of reaching a database. */
export interface Driver {
  /** False inside the host's transaction, which only the host can commit or start again. */
  readonly ownsTransactions: boolean;
  /**
   * Runs `work` in a transaction on a connection of its own. It commits once `work` has resolved,
   * and rolls back if that rejects. It waits at most `waitMs` for any one lock.
   */
  transact<T>(mode: Mode, waitMs: number, work: (connection: Connection) => Promise<T>): Promise<T>;
  /** Clears deleted content out of the files. `retried` runs a step again while they are busy. */
  scrub?(retried: (step: () => Promise<void>) => Promise<void>): Promise<void>;
  /** Closes only what the driver itself opened. */
  close(): Promise<void>;
}

export const plainSql = (text: string): BoundSql => ({ text, runs: [[]] });
