import { performance } from 'node:perf_hooks';
import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import { MAX_QUEUED_BYTES, MAX_QUEUED_EVENTS } from '../../domain/limits';
import type { BatchReport } from '../../domain/ports/observer';
import { Blocked, type Contention, type Batchable, type Work } from '../../domain/ports/sql-access';
import { busy, closed } from '../sql/errors';
import { pauseBeforeRetry, type Transactions } from '../sql/transactions';
import { commitGroup, halvesOf, type GroupResult } from './group-commit';
import { assertOutsideUnit } from './nesting';
import type { Waiter } from './waiter';

export type OnBatch = (batch: BatchReport) => void;

const MAX_MS_WITHOUT_TURN = 2;
/**
 * How long a unit waits for a lock before its calls move to a side lane. One round of all side
 * lanes waits half of this.
 */
const LOCK_WAIT_MS = 100;
/** A shorter wait while there are side lanes, since whoever holds one lock probably holds more. */
const LOCK_WAIT_BESIDE_HELD_MS = 20;
const MIN_LOCK_WAIT_MS = 5;
/** `usualWaitMs` shrinks by this factor with each commit. */
const FADING = 0.9;
/** Even with a short deadline, a blocked group gets this long to find and commit its calls that are not blocked. */
const TIME_TO_HALVE_MS = 250;

const heldLock = () => busy('another transaction holds a lock that the call needs');

interface Lane {
  waiters: Waiter[];
  /** When a call of this lane last committed. The deadlines of its other calls count from then. */
  movedAtMs: number;
  /**
   * `stuck`: its lock was held at the last try, so only its first call is tried.
   * `unsure`: its calls were in a group that was blocked, and may need no held lock themselves.
   */
  state: 'moving' | 'stuck' | 'unsure';
}

/**
 * The bounded line in which units wait for the writer, first in, first out. A call that needs a key
 * which someone else holds moves to a side lane for that key, so that the rest need not wait. A group
 * that waits for any other lock moves aside whole, and is halved there until only its blocked calls are left.
 */
export class WaitingLine {
  private readonly main: Lane = { waiters: [], movedAtMs: 0, state: 'moving' };
  /** By the key that their calls wait for, or by a symbol where the lock is not known. */
  private readonly sideLanes = new Map<string | symbol, Lane>();
  private readonly load = { events: 0, bytes: 0 };
  private servingMain: Promise<void> | undefined;
  private servingSides: Promise<void> | undefined;
  /**
   * The longest recent wait for a lock that ended in a commit. With many writing processes, long
   * waits are normal.
   */
  private usualWaitMs = 0;
  private lastGroupLength = 0;
  private nextTurnMs = 0;
  private isClosed = false;

  /** `groupLength` says how many waiters from the front of a lane share the next unit. */
  constructor(
    private readonly transactions: Transactions,
    private readonly groupLength: (waiters: readonly Waiter[]) => number,
    private readonly onBatch?: OnBatch,
  ) {}

  join<T>(work: Work<T>, described?: Batchable<T>): Promise<T> {
    const { size = 1, bytes = 0 } = described ?? {};
    const batchable = described?.work === work ? described : undefined;
    // These checks are outside the promise's callback. An error made in there would keep the call
    // in memory through its stack.
    try {
      assertOutsideUnit();
      if (this.isClosed) throw closed();
      this.takeRoom(size, bytes);
    } catch (error) {
      return Promise.reject(error as Error);
    }
    return new Promise((resolve, reject) => {
      const sinceMs = performance.now();
      const waiter = { work, batchable, size, bytes, sinceMs, resolve, reject } as Waiter;
      this.main.waiters.push(waiter);
      this.servingMain ??= this.serveMain();
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.servingMain;
    await this.servingSides;
  }

  private takeRoom(size: number, bytes: number): void {
    const { load } = this;
    if (load.events + size > MAX_QUEUED_EVENTS || load.bytes + bytes > MAX_QUEUED_BYTES) {
      throw new FoldGateError(
        'QUEUE_FULL',
        `${load.events} events with ${load.bytes} bytes are waiting to be written, and the limit is ${MAX_QUEUED_EVENTS} events or ${MAX_QUEUED_BYTES} bytes. Await earlier writes, then try again.`,
      );
    }
    load.events += size;
    load.bytes += bytes;
  }

  private async serveMain(): Promise<void> {
    do {
      await this.yieldIfDue();
      await (this.sideLanes.size > 0
        ? this.serveNext(this.main, LOCK_WAIT_BESIDE_HELD_MS, this.sideLanes)
        : this.serveNext(this.main, LOCK_WAIT_MS));
    } while (this.main.waiters.length > 0);
    this.servingMain = undefined;
  }

  /** The side lanes take turns on one connection, so that they cannot use up the pool. */
  private async serveSides(): Promise<void> {
    do {
      await pauseBeforeRetry();
      for (const [name, lane] of [...this.sideLanes]) {
        const shareMs = lane.state === 'unsure' ? 0 : LOCK_WAIT_MS / 2 / this.sideLanes.size;
        await this.serveNext(lane, Math.max(MIN_LOCK_WAIT_MS, shareMs));
        if (lane.waiters.length === 0) this.sideLanes.delete(name);
        for (const each of this.sideLanes.values())
          this.rejectOverdue(each, heldLock, each.state === 'unsure' ? TIME_TO_HALVE_MS : 0);
      }
    } while (this.sideLanes.size > 0);
    this.servingSides = undefined;
  }

  /**
   * Yields to the event loop, which SQLite never does by itself. The host's I/O then runs, and more
   * calls can join the batch. With a single caller there is nobody to wait for, so it yields only
   * every 2 ms.
   */
  private yieldIfDue(): Promise<void> | undefined {
    const nowMs = performance.now();
    if (this.lastGroupLength === 1 && nowMs < this.nextTurnMs) return undefined;
    this.nextTurnMs = nowMs + MAX_MS_WITHOUT_TURN;
    return this.transactions.turns.take();
  }

  private serveNext(lane: Lane, waitMs: number, heldKeys?: Contention['heldKeys']) {
    if (lane.waiters.length === 0) return undefined;
    const length = lane.state === 'stuck' ? 1 : this.groupLength(lane.waiters);
    const group = lane.waiters.splice(0, (this.lastGroupLength = length));
    for (const waiter of group) waiter.sinceMs = Math.max(waiter.sinceMs, lane.movedAtMs);
    return commitGroup(
      this.transactions,
      group,
      { waitMs: Math.max(waitMs, 2 * this.usualWaitMs), heldKeys },
      (result) =>
        result.kind === 'committed' ? this.answer(result, lane) : this.retryOrReject(result, lane),
    );
  }

  private answer(result: GroupResult & { kind: 'committed' }, lane: Lane): void {
    const stillBlocked: Waiter[] = [];
    let [calls, events] = [0, 0];
    result.waiters.forEach((waiter, index) => {
      const answer = result.results[index];
      if (answer instanceof Blocked) {
        const next = this.sideLane(answer.key, 'stuck');
        (next === lane ? stillBlocked : next.waiters).push(waiter);
        return;
      }
      calls += 1;
      events += waiter.batchable?.sizeOf?.(answer) ?? waiter.size;
      this.leave(waiter).resolve(answer);
    });
    lane.state = stillBlocked.length > 0 ? 'stuck' : 'moving';
    if (stillBlocked.length > 0) lane.waiters = stillBlocked.concat(lane.waiters);
    if (calls === 0) return;
    lane.movedAtMs = performance.now();
    if (lane === this.main) this.usualWaitMs = Math.max(this.usualWaitMs, result.waitedMs) * FADING;
    const { lockWaitMs, durationMs } = result;
    this.onBatch?.({ calls, events, lockWaitMs, durationMs, queueDepth: this.load.events });
  }

  private retryOrReject(result: Exclude<GroupResult, { kind: 'committed' }>, lane: Lane): void {
    const { kind, waiters, error } = result;
    if (kind === 'held') {
      const parts = lane === this.main || waiters.length === 1 ? [waiters] : halvesOf(waiters);
      const state = waiters.length === 1 ? 'stuck' : 'unsure';
      for (const part of parts) this.sideLane(Symbol(), state).waiters = part;
      return this.rejectOverdue(this.main, heldLock, TIME_TO_HALVE_MS);
    }
    if (kind === 'busy') lane.waiters = waiters.concat(lane.waiters);
    else for (const waiter of waiters) this.leave(waiter).reject(error);
    if (kind === 'failed') return;
    // The calls behind this group were never sent, so they must not get COMMIT_UNKNOWN.
    const reason = hasCode(error, 'COMMIT_UNKNOWN') ? busy('it stopped answering', error) : error;
    this.rejectOverdue(lane, () => reason);
  }

  private sideLane(name: string | symbol, state: Lane['state']): Lane {
    if (!this.sideLanes.has(name)) this.sideLanes.set(name, { waiters: [], movedAtMs: 0, state });
    this.servingSides ??= this.serveSides();
    return this.sideLanes.get(name)!;
  }

  private rejectOverdue(lane: Lane, reasonOf: () => unknown, leastMs = 0): void {
    const overdueMs = performance.now() - Math.max(this.transactions.lockTimeoutMs, leastMs);
    if (lane.movedAtMs > overdueMs) return;
    const firstInTime = lane.waiters.findIndex(({ sinceMs }) => sinceMs > overdueMs);
    const overdue = lane.waiters.splice(0, firstInTime === -1 ? Infinity : firstInTime);
    const reason = overdue.length > 0 && reasonOf();
    for (const waiter of overdue) this.leave(waiter).reject(reason);
  }

  private leave(waiter: Waiter): Waiter {
    this.load.events -= waiter.size;
    this.load.bytes -= waiter.bytes;
    return waiter;
  }
}
