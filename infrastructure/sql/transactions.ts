import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../domain/fold-gate-error';
import type { Connection, ConnectionSource } from './connection';
import type { Frame } from './frames';
import { Session } from './session';
import type { SqlBuilder } from './sql-builder';

export const DEFAULT_LOCK_TIMEOUT_MS = 5000;

/** Even past its deadline, an attempt gets this long for a lock that is about to come free. */
const MIN_WAIT_MS = 20;
/** Short, because SQLite has no queue for its lock: a waiter must hit a gap between two units. */
const MAX_RETRY_DELAY_MS = 4;

/** Runs work in a frame, all or nothing, and tries again while the database is busy. */
export class Transactions {
  constructor(
    readonly source: ConnectionSource,
    readonly builder: SqlBuilder,
    readonly lockTimeoutMs: number,
  ) {}

  async run<T>(
    frame: Frame,
    work: (session: Session) => Promise<T>,
    deadlineMs = performance.now() + this.lockTimeoutMs,
  ): Promise<T> {
    for (;;) {
      const waitMs = Math.max(MIN_WAIT_MS, Math.ceil(deadlineMs - performance.now()));
      try {
        return await this.source.lend(
          (connection) => this.attempt(connection, frame, work, waitMs),
          waitMs,
        );
      } catch (error) {
        const mayRetry = frame.retriesBusy && hasCode(error, 'BUSY');
        if (!mayRetry || performance.now() >= deadlineMs) throw error;
      }
      await sleep(1 + Math.random() * (MAX_RETRY_DELAY_MS - 1));
    }
  }

  private async attempt<T>(
    connection: Connection,
    frame: Frame,
    work: (session: Session) => Promise<T>,
    waitMs: number,
  ): Promise<T> {
    const { engine } = this.builder;
    try {
      await frame.begin?.(engine, connection, waitMs);
    } catch (error) {
      throw engine.explain(error);
    }

    const session = new Session(connection, this.builder);
    let result: T;
    try {
      const first = frame.firstStatement?.(engine);
      if (first) await session.run(first);
      result = await work(session);
      await session.end();
      // The work may have caught it, but the transaction is no longer whole.
      if (session.failure) throw session.failure;
    } catch (error) {
      await session.end();
      await rollBack(connection, frame);
      throw error;
    }

    try {
      if (frame.commit) await connection.query(frame.commit);
    } catch (error) {
      await rollBack(connection, frame);
      throw engine.explain(error, frame.isDurable);
    }
    return result;
  }
}

/** A rollback that fails must not hide the error that led to it. */
async function rollBack(connection: Connection, frame: Frame): Promise<void> {
  try {
    for (const statement of frame.rollback ?? []) await connection.query(statement);
  } catch {
    connection.discard();
  }
}
