import type { Batchable, SqlAccess, Work } from '../../domain/ports/sql-access';
import type { Transactions } from '../sql/transactions';
import { WaitingLine, type OnBatch } from './waiting-line';

/** Every call is its own transaction, one after the other. */
export class ManualTransactionAccess implements SqlAccess {
  private readonly line: WaitingLine;

  constructor(transactions: Transactions, onBatch?: OnBatch) {
    this.line = new WaitingLine(transactions, () => 1, onBatch);
  }

  atomicUnit<T>(work: Work<T>, batchable?: Batchable<T>): Promise<T> {
    return this.line.join(work, batchable);
  }

  close(): Promise<void> {
    return this.line.close();
  }
}
