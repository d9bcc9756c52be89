import { closed } from '../infrastructure/sql/errors';

type Method = (...args: never[]) => Promise<unknown>;

/** Counts the calls in progress, so that closing can wait for them and refuse new ones. */
export class Lifecycle {
  private active = 0;
  private onIdle: (() => void) | undefined;
  private closing: Promise<void> | undefined;

  constructor(private readonly release: () => Promise<void>) {}

  track<Args extends unknown[], T>(
    method: (...args: Args) => Promise<T>,
  ): (...args: Args) => Promise<T> {
    // Not an async function, which would keep the caller's arguments alive until the answer.
    return (...args) => {
      if (this.closing) return Promise.reject(closed());
      this.active += 1;
      try {
        return method(...args).then(this.resolved, this.rejected);
      } catch (error) {
        return Promise.reject(error as Error).catch(this.rejected);
      }
    };
  }

  private readonly resolved = <T>(result: T): T => {
    if (--this.active === 0) this.onIdle?.();
    return result;
  };

  private readonly rejected = (error: unknown): never => {
    throw this.resolved(error);
  };

  trackAll<Methods extends Record<keyof Methods, Method>>(methods: Methods): Methods {
    const entries = Object.entries<Method>(methods).map(([name, method]) => [
      name,
      this.track(method),
    ]);
    return Object.fromEntries(entries) as Methods;
  }

  close(): Promise<void> {
    return (this.closing ??= new Promise<void>((resolve) => {
      if (this.active === 0) resolve();
      else this.onIdle = resolve;
    }).then(this.release));
  }
}
