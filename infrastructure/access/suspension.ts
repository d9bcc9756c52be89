import { FoldGateError } from '../../domain/fold-gate-error';
import type { Session } from '../sql/session';
import { nextTick } from '../sql/timers';

// The checks wait in a list. As arguments of nextTick, they would keep their batches in memory for longer.
const dueChecks: (() => void)[] = [];
const runDueChecks = () => dueChecks.splice(0).forEach((check) => check());

/**
 * Rejects work that awaits anything other than its own statements, because it holds locks
 * meanwhile. A nextTick callback runs once all ready promises have run. If the unit has not
 * finished by then, and has no statement in flight, it is waiting for something else.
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
