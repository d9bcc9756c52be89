import { performance } from 'node:perf_hooks';
import type { BatchReport } from '../../domain/ports/observer';
import type { Work } from '../../domain/ports/sql-access';
import { repositoriesOf } from '../repositories/repositories';
import type { Frame } from '../sql/frames';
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

  async run<T>(work: Work<T>, deadlineMs: number): Promise<{ result: T; timing: Timing }> {
    const startMs = performance.now();
    const { result, session } = await this.transactions.run(
      this.frame,
      async (session) => ({
        session,
        result: await refuseSuspension(session, () => work(repositoriesOf(session))),
      }),
      deadlineMs,
    );
    const timing = {
      lockWaitMs: session.lockedAtMs - startMs,
      durationMs: performance.now() - startMs,
    };
    return { result, timing };
  }
}
