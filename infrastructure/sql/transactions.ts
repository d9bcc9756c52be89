import { performance } from 'node:perf_hooks';
import { hasCode } from '../../domain/fold-gate-error';
import type { Compiler } from './compiler';
import { isWriting, type Driver, type Mode } from './driver';
import { KnownPolicy } from './known-policy';
import { Session } from './session';
import { TurnQueue } from './turn-queue';
import { sleep } from './timers';

export const DEFAULT_LOCK_TIMEOUT_MS = 5000;

/** Even past its deadline, an attempt gets this long for a lock that is about to come free. */
const MIN_WAIT_MS = 20;
/**
 * Short, because SQLite has no queue for its lock: a waiter must hit a gap between two units. If it
 * were shorter, processes would take turns so often that their page caches were always cold.
 */
const MAX_RETRY_DELAY_MS = 8;

export const pauseBeforeRetry = () => sleep(1 + Math.random() * (MAX_RETRY_DELAY_MS - 1));

/** Runs work in a session, all or nothing, and turns the driver's errors into foldgate's. */
export class Transactions {
  readonly turns = new TurnQueue();

  constructor(
    readonly driver: Driver,
    readonly compiler: Compiler,
    readonly lockTimeoutMs: number,
    readonly knownPolicy = new KnownPolicy(),
  ) {}

  run<T>(mode: Mode, work: (session: Session) => Promise<T>): Promise<T> {
    return this.whileBusy((waitMs) => this.attempt(mode, waitMs, work));
  }

  /** Tries again while the database is busy, for up to `lockTimeoutMs`. */
  async whileBusy<T>(attempt: (waitMs: number) => Promise<T>): Promise<T> {
    const deadlineMs = performance.now() + this.lockTimeoutMs;
    for (; ; await pauseBeforeRetry()) {
      try {
        return await attempt(Math.max(MIN_WAIT_MS, deadlineMs - performance.now()));
      } catch (error) {
        const mayRetry = this.driver.ownsTransactions && hasCode(error, 'BUSY');
        if (!mayRetry || performance.now() >= deadlineMs) throw error;
      }
    }
  }

  async attempt<T>(mode: Mode, waitMs: number, work: (session: Session) => Promise<T>): Promise<T> {
    let failure: { error: unknown } | undefined;
    let isCommitting = false;
    try {
      return await this.driver.transact(mode, Math.ceil(waitMs), async (connection) => {
        try {
          const { compiler, knownPolicy, driver } = this;
          const session = new Session(connection, compiler, knownPolicy, !driver.ownsTransactions);
          const result = await session.complete(work);
          isCommitting = isWriting(mode) && driver.ownsTransactions;
          return result;
        } catch (error) {
          failure = { error };
          throw error;
        }
      });
    } catch (error) {
      // A rollback that fails must not hide the error that led to it.
      throw failure ? failure.error : this.compiler.engine.explain(error, isCommitting);
    }
  }
}
