import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import { MAX_QUEUED_BYTES, MAX_QUEUED_EVENTS } from '../../domain/limits';
import type { BatchReport } from '../../domain/ports/observer';
import type { Share, Work } from '../../domain/ports/sql-access';
import { busy, closed } from '../sql/errors';
import { pauseBeforeRetry, type Transactions } from '../sql/transactions';
import { commitGroup, type GroupResult } from './group-commit';
import { assertOutsideUnit } from './nesting';
import { Patience } from './patience';
import { locksOf, type Waiter } from './waiter';

export type OnBatch = (batch: BatchReport) => void;

const MAX_MS_WITHOUT_TURN = 2;
const NO_LOCKS: ReadonlySet<string> = new Set();

interface Lane {
  waiters: Waiter[];
  /** When a unit of this lane last committed. Time in a lane that is moving does not count. */
  movedAtMs: number;
}

interface SideLane extends Lane {
  /** What its waiters need. At least one of these is held, though it is not known which. */
  readonly lockNames: readonly string[];
}

/**
 * The bounded line in which units wait for the writer, first in, first out. Those that need a lock
 * which someone else holds move to a side lane for that lock, so that the rest need not wait.
 */
export class WaitingLine {
  private readonly main: Lane = { waiters: [], movedAtMs: 0 };
  private readonly sideLanes = new Map<string, SideLane>();
  private readonly load = { events: 0, bytes: 0 };
  private readonly patience = new Patience();
  private servingMain: Promise<void> | undefined;
  private servingSides: Promise<void> | undefined;
  private lastGroupLength = 0;
  private nextTurnMs = 0;
  private isClosed = false;

  /** `groupLength` says how many waiters from the front of a lane share the next unit. */
  constructor(
    private readonly transactions: Transactions,
    private readonly groupLength: (waiters: readonly Waiter[]) => number,
    private readonly onBatch?: OnBatch,
  ) {}

  join<T>(work: Work<T>, share?: Share<T>): Promise<T> {
    const { size = 1, bytes = 0 } = share ?? {};
    // Not inside the function below: an error's stack would keep that alive, and with it the call.
    try {
      assertOutsideUnit();
      if (this.isClosed) throw closed();
      this.takeRoom(size, bytes);
    } catch (error) {
      return Promise.reject(error as Error);
    }
    return new Promise((resolve, reject) => {
      const joinedAtMs = performance.now();
      const waiter = { work, share, size, bytes, joinedAtMs, resolve, reject } as Waiter;
      const sideLane = this.sideLanes.size > 0 ? this.sideLanes.get(locksOf(waiter).id) : undefined;
      (sideLane ?? this.main).waiters.push(waiter);
      if (!sideLane) this.servingMain ??= this.serveMain();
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
      await this.giveWay();
      await this.serveNext(this.main, this.patience.inMainLane(this.sideLanes.size));
    } while (this.main.waiters.length > 0);
    this.servingMain = undefined;
  }

  /** The side lanes take turns on one connection, so that they cannot use up the pool. */
  private async serveSides(): Promise<void> {
    do {
      await pauseBeforeRetry();
      for (const [locks, lane] of [...this.sideLanes]) {
        await this.serveNext(lane, this.patience.inSideLane(this.sideLanes.size));
        if (lane.waiters.length === 0) this.sideLanes.delete(locks);
      }
    } while (this.sideLanes.size > 0);
    this.servingSides = undefined;
  }

  /**
   * SQLite never yields by itself, so this lets the host's I/O run and more callers arrive. While
   * units come one by one, a turn of the loop would gather nobody, and is taken less often.
   */
  private giveWay(): Promise<void> | undefined {
    const nowMs = performance.now();
    if (this.lastGroupLength === 1 && nowMs < this.nextTurnMs) return undefined;
    this.nextTurnMs = nowMs + MAX_MS_WITHOUT_TURN;
    return nextTurn();
  }

  private serveNext(lane: Lane, waitMs: number): Promise<void> | undefined {
    if (lane.waiters.length === 0) return undefined;
    const group = lane.waiters.splice(0, (this.lastGroupLength = this.groupLength(lane.waiters)));
    const waits = { waitMs, probeMs: this.patience.probeMs };
    const isBesideHeld = lane === this.main && this.sideLanes.size > 0;
    const doubtful = isBesideHeld ? this.locksOfSideLanes() : NO_LOCKS;
    return commitGroup(this.transactions, group, waits, doubtful, (result) =>
      this.settle(result, lane),
    );
  }

  private locksOfSideLanes(): Set<string> {
    return new Set([...this.sideLanes.values()].flatMap(({ lockNames }) => lockNames));
  }

  private settle(result: GroupResult, lane: Lane): void {
    const { kind, waiters } = result;
    if (kind === 'committed') {
      lane.movedAtMs = performance.now();
      if (lane === this.main) this.patience.noteWait(result.waitedMs);
      waiters.forEach((waiter, index) => this.leave(waiter).resolve(result.results[index]));
      return this.onBatch?.({ ...result.report, queueDepth: this.load.events });
    }
    const { error } = result;
    if (kind === 'held' && lane === this.main) return this.stepAside(waiters);
    if (kind === 'held' || kind === 'busy') lane.waiters = waiters.concat(lane.waiters);
    else for (const waiter of waiters) this.leave(waiter).reject(error);
    if (kind === 'failed') return;
    // Those behind have not been tried, so their commit is not in doubt.
    const reason = hasCode(error, 'COMMIT_UNKNOWN') ? busy('it stopped answering', error) : error;
    if (kind !== 'held') this.rejectOverdue(this.main, reason);
    for (const each of this.sideLanes.values()) this.rejectOverdue(each, reason);
  }

  private stepAside(waiters: Waiter[]): void {
    const { id: locks, names: lockNames } = locksOf(waiters[0]!);
    const lane = this.sideLanes.get(locks) ?? {
      waiters: [],
      movedAtMs: this.main.movedAtMs,
      lockNames,
    };
    // Those behind that need the same locks come along, so that they stay in order.
    const needsSame = (waiter: Waiter) => locksOf(waiter).id === locks;
    lane.waiters = lane.waiters.concat(waiters, this.main.waiters.filter(needsSame));
    this.main.waiters = this.main.waiters.filter((waiter) => !needsSame(waiter));
    this.sideLanes.set(locks, lane);
    this.servingSides ??= this.serveSides();
  }

  private rejectOverdue(lane: Lane, error: unknown): void {
    const overdueMs = performance.now() - this.transactions.lockTimeoutMs;
    if (lane.movedAtMs > overdueMs) return;
    const firstInTime = lane.waiters.findIndex(({ joinedAtMs }) => joinedAtMs > overdueMs);
    for (const waiter of lane.waiters.splice(0, firstInTime === -1 ? Infinity : firstInTime))
      this.leave(waiter).reject(error);
  }

  private leave(waiter: Waiter): Waiter {
    this.load.events -= waiter.size;
    this.load.bytes -= waiter.bytes;
    return waiter;
  }
}
