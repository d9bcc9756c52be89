import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FoldGateError } from '../../domain/fold-gate-error';
import { MAX_QUEUED_EVENTS } from '../../domain/limits';
import type { BatchReport } from '../../domain/ports/observer';
import type { Share, Work } from '../../domain/ports/sql-access';
import { nestedUnit, Nesting } from './nesting';
import type { UnitRunner } from './unit-runner';

export interface Waiter {
  readonly work: Work<unknown>;
  readonly share: Share<unknown> | undefined;
  readonly size: number;
  readonly joinedAtMs: number;
  readonly resolve: (result: never) => void;
  readonly reject: (error: unknown) => void;
}

export type OnBatch = (batch: BatchReport) => void;

export function closed(): FoldGateError {
  return new FoldGateError('CLOSED', 'The gate is closed. Create a new one.');
}

const MAX_MS_WITHOUT_TURN = 2;

const sizeOf = (waiters: readonly Waiter[]) => waiters.reduce((sum, { size }) => sum + size, 0);

/** The bounded, first-in first-out line in which units wait for the writer. */
export class WaitingLine {
  private readonly waiters: Waiter[] = [];
  private readonly nesting = new Nesting();
  private waitingEvents = 0;
  private lastCommitMs = 0;
  private lastTaken = 0;
  private nextTurnMs = 0;
  private serving: Promise<void> | undefined;
  private isClosed = false;

  /** `serveNext` takes at least one waiter, and settles all that it takes. */
  constructor(
    private readonly runner: UnitRunner,
    private readonly serveNext: (waiters: readonly Waiter[]) => Promise<void>,
    private readonly onBatch?: OnBatch,
  ) {}

  join<T>(work: Work<T>, share?: Share<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const size = share?.size ?? 1;
      if (this.nesting.isInsideUnit) throw nestedUnit();
      if (this.isClosed) throw closed();
      if (this.waitingEvents + size > MAX_QUEUED_EVENTS) {
        throw new FoldGateError(
          'QUEUE_FULL',
          `${this.waitingEvents} events are waiting to be written, and the limit is ${MAX_QUEUED_EVENTS}. Await earlier writes, then try again.`,
        );
      }
      this.waitingEvents += size;
      // Shared work is foldgate's own, which never nests, so it is spared the cost of watching.
      const watched = share ? work : this.nesting.watch(work);
      this.waiters.push({
        work: watched,
        share,
        size,
        joinedAtMs: performance.now(),
        resolve,
        reject,
      });
      this.serving ??= this.serveAll();
    });
  }

  take(count: number): Waiter[] {
    const taken = this.waiters.splice(0, count);
    this.waitingEvents -= sizeOf(taken);
    this.lastTaken = count;
    return taken;
  }

  /** Time in a line that is moving does not count. In one that is stuck, all time out together. */
  deadlineOf(waiter: Waiter): number {
    return Math.max(waiter.joinedAtMs, this.lastCommitMs) + this.runner.lockTimeoutMs;
  }

  /** Runs `work` as one unit on behalf of `waiters`. */
  run<T>(waiters: readonly Waiter[], work: Work<T>, deadlineMs: number): Promise<T> {
    return this.runner.run(work, deadlineMs, (timing) => {
      this.lastCommitMs = performance.now();
      this.onBatch?.({
        calls: waiters.length,
        events: sizeOf(waiters),
        queueDepth: this.waitingEvents,
        ...timing,
      });
    });
  }

  runAlone(waiter: Waiter, deadlineMs = this.deadlineOf(waiter)): Promise<void> {
    return this.run([waiter], waiter.work as Work<never>, deadlineMs).then(
      waiter.resolve,
      waiter.reject,
    );
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.serving;
  }

  /**
   * SQLite never yields by itself, so this lets the host's I/O run and more callers arrive. While
   * units come one by one, a turn of the loop would gather nobody, and is taken less often.
   */
  private giveWay(): Promise<void> | undefined {
    const nowMs = performance.now();
    if (this.lastTaken === 1 && nowMs < this.nextTurnMs) return undefined;
    this.nextTurnMs = nowMs + MAX_MS_WITHOUT_TURN;
    return nextTurn();
  }

  private async serveAll(): Promise<void> {
    do {
      await this.giveWay();
      await this.serveNext(this.waiters);
      this.nesting.stopWatching();
    } while (this.waiters.length > 0);
    this.serving = undefined;
  }
}
