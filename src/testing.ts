import { FoldGateError } from '../domain/fold-gate-error';
import type { Clock } from '../domain/ports/clock';
import type { Batchable, SqlAccess, Unit, Work } from '../domain/ports/sql-access';

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  private nowMs: number;

  constructor(start: Date | number = Date.now()) {
    this.nowMs = Number(start);
  }

  now(): number {
    return this.nowMs;
  }

  set(time: Date | number): void {
    this.nowMs = Number(time);
  }

  advance(ms: number): void {
    this.nowMs += ms;
  }
}

/** A repository call such as `'log.append'`, or `'commit'` for the end of the unit. */
export type FailurePoint =
  'commit' | { [Name in keyof Unit]: `${Name}.${keyof Unit[Name] & string}` }[keyof Unit];

/** Wraps a real adapter, and makes its next unit fail on demand. */
export class FailingSqlAccess implements SqlAccess {
  private readonly failures: { point: FailurePoint; error: Error }[] = [];

  constructor(private readonly inner: SqlAccess) {}

  /** The next unit fails at `point`, or at its end if it never gets there, and is rolled back. */
  failNext(
    point: FailurePoint = 'commit',
    error: Error = new FoldGateError('STORAGE', `A test made ${point} fail.`, { retryable: true }),
  ): void {
    this.failures.push({ point, error });
  }

  atomicUnit<T>(work: Work<T>, batchable?: Batchable<T>): Promise<T> {
    const failure = this.failures.shift();
    if (!failure) return this.inner.atomicUnit(work, batchable);
    return this.inner.atomicUnit(async (unit) => {
      await work(failure.point === 'commit' ? unit : failingAt(unit, failure.point, failure.error));
      throw failure.error;
    });
  }

  async close(): Promise<void> {
    await this.inner.close?.();
  }
}

function failingAt(unit: Unit, point: string, error: Error): Unit {
  const [name, method] = point.split('.') as [keyof Unit, string];
  return {
    ...unit,
    [name]: Object.assign(Object.create(unit[name]) as object, {
      [method]: () => Promise.reject(error),
    }),
  };
}
