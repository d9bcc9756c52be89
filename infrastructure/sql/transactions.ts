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
    const session = new Session(connection, this.builder);
    if (frame.begin) await session.begin(() => frame.begin!(engine, connection, waitMs));

    let isCommitting = false;
    try {
      const first = frame.firstStatement?.(engine);
      if (first) await session.run(first);
      const result = await work(session);
      // The work may have caught a failure, but the transaction is then no longer whole.
      if (!connection.isPipelined) await session.end();
      if (session.failure) throw session.failure;

      isCommitting = true;
      if (frame.commit) await commit(connection, frame.commit, session);
      else await session.end();
      return result;
    } catch (error) {
      await session.end();
      await rollBack(connection, frame);
      throw isCommitting ? engine.explain(error, frame.isDurable) : error;
    }
  }
}

/** In a pipeline it goes out behind the last writes, and turns into a rollback if one of them fails. */
async function commit(connection: Connection, statement: string, session: Session): Promise<void> {
  const committing = connection.query(statement);
  if (!connection.isPipelined) return void (await committing);
  await Promise.allSettled([session.end(), committing]);
  if (session.failure) throw session.failure.cause;
  await committing;
}

/** A rollback that fails must not hide the error that led to it. */
async function rollBack(connection: Connection, frame: Frame): Promise<void> {
  try {
    for (const statement of frame.rollback ?? []) await connection.query(statement);
  } catch {
    connection.discard();
  }
}
