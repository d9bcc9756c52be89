import { FoldGateError } from '../../domain/fold-gate-error';
import type { Session } from '../sql/session';

// Taken now, because a host's fake timers replace it later.
const nextTick = process.nextTick.bind(process);

/**
 * Rejects work that waits for anything but its own statements, since it holds locks meanwhile.
 * A tick asked for from a promise runs once all promise work is done. If the unit has neither
 * finished nor a statement in flight by then, something else is what it is waiting for.
 */
export function refuseSuspension<T>(session: Session, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let isCheckDue = false;
    let hasFinished = false;
    const check = () => {
      isCheckDue = false;
      if (hasFinished || session.inFlight > 0) return;
      reject(
        new FoldGateError(
          'UNIT_SUSPENDED',
          'A unit waited for something other than its repositories, and was rolled back. Do that before or after the unit.',
        ),
      );
    };
    session.onIdle = () => {
      if (!isCheckDue) nextTick(check);
      isCheckDue = true;
    };
    Promise.resolve(work())
      .then(resolve, reject)
      .finally(() => (hasFinished = true));
    session.onIdle();
  });
}
