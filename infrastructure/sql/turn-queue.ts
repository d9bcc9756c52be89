import { nextTurn } from './timers';

/** Enough for a full batch of searches: its read, the four parts of its ranking, and its commit. */
const MAX_QUEUED = 6;

/**
 * Gives each long step its own turn of the event loop, first come, first served. So a commit and a
 * batch of rankings do not block the host for the time of both.
 */
export class TurnQueue {
  private last = Promise.resolve();
  private queued = 0;

  /** When the queue is full, a step shares the last turn, so that a busy host builds no backlog. */
  readonly take = (): Promise<void> => {
    if (this.queued === MAX_QUEUED) return this.last;
    this.queued += 1;
    return (this.last = this.last.then(async () => {
      await nextTurn();
      this.queued -= 1;
    }));
  };
}
