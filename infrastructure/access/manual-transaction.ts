import type { Share, SqlAccess, Work } from '../../domain/ports/sql-access';
import type { UnitRunner } from './unit-runner';
import { WaitingLine, type OnBatch } from './waiting-line';

/** Every unit is its own transaction, one after the other. */
export class ManualTransactionAccess implements SqlAccess {
  private readonly line: WaitingLine;

  constructor(runner: UnitRunner, onBatch?: OnBatch) {
    this.line = new WaitingLine(runner, () => this.line.runAlone(this.line.take(1)[0]!), onBatch);
  }

  atomicUnit<T>(work: Work<T>, share?: Share<T>): Promise<T> {
    return this.line.join(work, share);
  }

  close(): Promise<void> {
    return this.line.close();
  }
}
