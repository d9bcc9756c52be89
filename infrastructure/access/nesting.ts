import { AsyncLocalStorage } from 'node:async_hooks';
import { FoldGateError } from '../../domain/fold-gate-error';

/** Tells a write made from inside a unit from one that only arrives while a unit is running. */
const context = new AsyncLocalStorage<{ isRunning: boolean }>();
let running = 0;

/** Runs code that is not foldgate's own inside a unit. Until `leave`, a write from it is refused. */
export function enterUnit<T>(code: () => T): { result: T; leave: () => void } {
  const visit = { isRunning: true };
  const leave = () => {
    visit.isRunning = false;
    // Before Node 24, an enabled context slows down every promise in the host's process.
    if (--running === 0) context.disable();
  };
  running += 1;
  try {
    return { result: context.run(visit, code), leave };
  } catch (error) {
    leave();
    throw error;
  }
}

export function assertOutsideUnit(): void {
  if (running === 0 || !context.getStore()?.isRunning) return;
  throw new FoldGateError(
    'NESTED_UNIT',
    "A write was started from inside a unit, which would have to wait for itself. Use the unit's repositories, or write after it.",
  );
}
