import { performance } from 'node:perf_hooks';
import type { BatchReport } from '../../domain/ports/observer';
import type { Work } from '../../domain/ports/sql-access';
import { repositoriesOf } from '../repositories/repositories';
import type { Frame } from '../sql/frames';
import type { Session } from '../sql/session';
import type { Transactions } from '../sql/transactions';
import { refuseSuspension } from './suspension';

export type Timing = Pick<BatchReport, 'lockWaitMs' | 'durationMs'>;

/** Runs one unit now. When that is, and with whom, is up to the adapters. */
export class UnitRunner {
  constructor(
    private readonly transactions: Transactions,
    private readonly frame: Frame,
  ) {}

  get lockTimeoutMs(): number {
    return this.transactions.lockTimeoutMs;
  }

  async run<T>(work: Work<T>, deadlineMs: number, onCommit: (timing: Timing) => void): Promise<T> {
    const startMs = performance.now();
    let last: Session | undefined;
    const result = await this.transactions.run(
      this.frame,
      (session) =>
        refuseSuspension((last = session), Promise.resolve(work(repositoriesOf(session)))),
      deadlineMs,
    );
    onCommit({ lockWaitMs: last!.lockedAtMs - startMs, durationMs: performance.now() - startMs });
    return result;
  }
}
