import { AsyncLocalStorage } from 'node:async_hooks';
import { FoldGateError } from '../../domain/fold-gate-error';
import type { Work } from '../../domain/ports/sql-access';

export function nestedUnit(): FoldGateError {
  return new FoldGateError(
    'NESTED_UNIT',
    "A write was started from inside a unit, which would have to wait for itself. Use the unit's repositories, or write after it.",
  );
}

/** Tells a call made by the running unit from one that merely arrives while it runs. */
export class Nesting {
  private readonly context = new AsyncLocalStorage<object>();
  private running: object | undefined;

  get isInsideUnit(): boolean {
    return this.running !== undefined && this.context.getStore() === this.running;
  }

  watch<T>(work: Work<T>): Work<T> {
    return (unit) => this.context.run((this.running = {}), work, unit);
  }

  /** Before Node 24, an enabled context slows down every promise in the host's process. */
  stopWatching(): void {
    this.running = undefined;
    this.context.disable();
  }
}
