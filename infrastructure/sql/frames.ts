import type { Connection } from './connection';
import type { Engine } from './engine';

/** How a piece of work begins and ends on its connection. */
export interface Frame {
  begin?(engine: Engine, connection: Connection, waitMs: number): unknown;
  /** Runs after `begin`, and is rolled back like the work if it fails. */
  firstStatement?(engine: Engine): string;
  readonly commit?: string;
  readonly rollback?: readonly string[];
  /** Whether the outcome is final once `commit` has been sent. */
  readonly isDurable?: boolean;
  /** Inside the host's transaction, only the host can start again. */
  readonly retriesBusy: boolean;
}

export const WRITE: Frame = {
  begin: (engine, connection, waitMs) => engine.transaction.beginWrite(connection, waitMs),
  commit: 'commit',
  rollback: ['rollback'],
  isDurable: true,
  retriesBusy: true,
};

export const SNAPSHOT: Frame = {
  begin: (engine, connection) => connection.query(engine.transaction.beginSnapshot),
  commit: 'commit',
  rollback: ['rollback'],
  retriesBusy: true,
};

export const AUTOCOMMIT: Frame = { retriesBusy: true };

export const SAVEPOINT: Frame = {
  begin: (_, connection) => connection.query('savepoint foldgate'),
  firstStatement: (engine) => engine.transaction.firstInHost,
  commit: 'release savepoint foldgate',
  rollback: ['rollback to savepoint foldgate', 'release savepoint foldgate'],
  retriesBusy: false,
};

export const IN_HOST_TRANSACTION: Frame = { retriesBusy: false };
