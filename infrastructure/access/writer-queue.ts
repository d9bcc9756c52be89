import { hasCode } from '../../domain/fold-gate-error';
import type { Share, SqlAccess, Unit, Work } from '../../domain/ports/sql-access';
import type { UnitRunner } from './unit-runner';
import { WaitingLine, type OnBatch, type Waiter } from './waiting-line';

/** Bounds how long one commit holds the lock and, on SQLite, the event loop. */
const MAX_GROUP_EVENTS = 1000;

/** Group commit: calls that are waiting together share one unit. */
export class WriterQueueAccess implements SqlAccess {
  private readonly line: WaitingLine;

  constructor(runner: UnitRunner, onBatch?: OnBatch) {
    this.line = new WaitingLine(
      runner,
      (waiters) => this.commit(this.line.take(groupLength(waiters))),
      onBatch,
    );
  }

  atomicUnit<T>(work: Work<T>, share?: Share<T>): Promise<T> {
    return this.line.join(work, share);
  }

  close(): Promise<void> {
    return this.line.close();
  }

  /** If the work fails, each half is tried by itself, until the failure is one caller's own. */
  private async commit(
    group: Waiter[],
    deadlineMs = this.line.deadlineOf(group[0]!),
  ): Promise<void> {
    if (group.length === 1) return this.line.runAlone(group[0]!, deadlineMs);

    let hasStarted = false;
    const calls = group.map(({ share }) => share!.call);
    const work = (unit: Unit) => {
      hasStarted = true;
      return group[0]!.share!.runTogether(unit, calls);
    };
    try {
      const results = await this.line.run(group, work, deadlineMs);
      group.forEach((waiter, index) => waiter.resolve(results[index] as never));
    } catch (error) {
      // A failure to begin is everyone's, and a commit in doubt must not be repeated.
      if (!hasStarted || hasCode(error, 'COMMIT_UNKNOWN'))
        return group.forEach((waiter) => waiter.reject(error));
      // A lock that was already waited out is not waited out again for every half.
      const inheritedMs = hasCode(error, 'BUSY') ? deadlineMs : undefined;
      const middle = group.length >> 1;
      await this.commit(group.slice(0, middle), inheritedMs);
      await this.commit(group.slice(middle), inheritedMs);
    }
  }
}

function groupLength(waiters: readonly Waiter[]): number {
  const runTogether = waiters[0]!.share?.runTogether;
  if (!runTogether) return 1;
  let events = 0;
  const firstLeftOut = waiters.findIndex(
    ({ share, size }) => share?.runTogether !== runTogether || (events += size) > MAX_GROUP_EVENTS,
  );
  return firstLeftOut === -1 ? waiters.length : Math.max(1, firstLeftOut);
}
