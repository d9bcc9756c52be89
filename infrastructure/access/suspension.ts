import { FoldGateError } from '../../domain/fold-gate-error';
import { nextTick } from '../sql/next-tick';
import type { Session } from '../sql/session';

// The checks wait in this list. Passed to nextTick, each would keep its batch in memory for longer.
const dueChecks: (() => void)[] = [];
const runDueChecks = () => dueChecks.splice(0).forEach((check) => check());

/**
 * Rejects work that waits for anything but its own statements, since it holds locks meanwhile.
 * A tick asked for from a promise runs once all promise work is done. If the unit has neither
 * finished nor a statement in flight by then, something else is what it is waiting for.
 */
export function refuseSuspension<T>(session: Session, running: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const check = () => {
      if (!session.isIdle) return;
      reject(
        new FoldGateError(
          'UNIT_SUSPENDED',
          'A unit waited for something other than its repositories, and was rolled back. Do that before or after the unit.',
        ),
      );
    };
    session.onIdle = () => {
      if (dueChecks.at(-1) !== check && dueChecks.push(check) === 1) nextTick(runDueChecks);
    };
    running.then(resolve, reject);
    session.onIdle();
  });
}
