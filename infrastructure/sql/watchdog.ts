import { clearTimeout, setImmediate, setTimeout } from './timers';

/** Calls `onSilence` once nothing has been heard for `limitMs`. */
export class Watchdog {
  private readonly timer: NodeJS.Timeout;
  private hasHeard = false;

  constructor(limitMs: number, onSilence: () => void) {
    this.timer = setTimeout(() => {
      // If the event loop itself was blocked, the answer is waiting, and is read before this runs.
      this.hasHeard = false;
      setImmediate(() => this.hasHeard || onSilence());
    }, limitMs);
  }

  readonly heard = (): void => {
    this.hasHeard = true;
    this.timer.refresh();
  };

  stop(): void {
    this.hasHeard = true;
    clearTimeout(this.timer);
  }
}
