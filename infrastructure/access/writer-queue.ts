import type { Batchable, SqlAccess, Work } from '../../domain/ports/sql-access';
import type { Transactions } from '../sql/transactions';
import type { Waiter } from './waiter';
import { WaitingLine, type OnBatch } from './waiting-line';

/** These bound how long one commit holds its locks and, on SQLite, the event loop. */
const MAX_GROUP_EVENTS = 1000;
const MAX_GROUP_BYTES = 4 * 1024 * 1024;

/** Group commit: calls that are waiting together share one transaction. */
export class WriterQueueAccess implements SqlAccess {
  private readonly line: WaitingLine;

  constructor(transactions: Transactions, onBatch?: OnBatch) {
    this.line = new WaitingLine(transactions, groupLength, onBatch);
  }

  atomicUnit<T>(work: Work<T>, batchable?: Batchable<T>): Promise<T> {
    return this.line.join(work, batchable);
  }

  close(): Promise<void> {
    return this.line.close();
  }
}

function groupLength(waiters: readonly Waiter[]): number {
  const runTogether = waiters[0]!.batchable?.runTogether;
  if (!runTogether) return 1;
  let [events, bytes] = [0, 0];
  const firstLeftOut = waiters.findIndex(
    (waiter) =>
      waiter.batchable?.runTogether !== runTogether ||
      (events += waiter.size) > MAX_GROUP_EVENTS ||
      (bytes += waiter.bytes) > MAX_GROUP_BYTES,
  );
  return firstLeftOut === -1 ? waiters.length : Math.max(1, firstLeftOut);
}
