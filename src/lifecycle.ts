import { closed } from '../infrastructure/sql/errors';
import { clearTimeout, setTimeout } from '../infrastructure/sql/timers';

type Method = (...args: never[]) => Promise<unknown>;

const IDLE_AT_CLOSE_MS = 1000;

/** Counts the calls in progress, so that closing can wait for them and refuse new ones. */
export class Lifecycle {
  private active = 0;
  private onIdle: (() => void) | undefined;
  private closing: Promise<void> | undefined;
  private readonly onClose = new Set<() => void>();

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

  /** Passes on a caller's source. Once closing has begun, it fails if the source keeps it waiting. */
  async *untilIdleAtClose<Item>(source: AsyncGenerator<Item>): AsyncGenerator<Item> {
    try {
      for (let next; !(next = await this.unlessIdleAtClose(source.next())).done;) yield next.value;
    } finally {
      // Not awaited, because a source that is stuck would never finish closing.
      source.return(undefined).catch(() => {});
    }
  }

  private unlessIdleAtClose<T>(answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const startTimer = () => (timer = setTimeout(() => reject(closed()), IDLE_AT_CLOSE_MS));
      if (this.closing) startTimer();
      else this.onClose.add(startTimer);
      void answer.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        this.onClose.delete(startTimer);
      });
    });
  }

  close(): Promise<void> {
    if (!this.closing) for (const listener of this.onClose) listener();
    return (this.closing ??= new Promise<void>((resolve) => {
      if (this.active === 0) resolve();
      else this.onIdle = resolve;
    }).then(this.release));
  }
}
