const FIRST_WAIT_MS = 120;
/** Shorter, because once one lock is known to be held, a slow one is likely the same. */
const WAIT_BESIDE_HELD_MS = 15;
const MIN_SIDE_WAIT_MS = 10;
const MIN_PROBE_MS = 1;
/** What is left of the longest wait after each further commit. */
const FADING = 0.9;

/**
 * How long to wait for a lock before taking it to be held. Where many processes write the same keys,
 * long waits are ordinary and end well, so this follows how long they have lately been.
 */
export class Patience {
  private longestMs = 0;

  noteWait(waitedMs: number): void {
    this.longestMs = Math.max(this.longestMs, waitedMs) * FADING;
  }

  inMainLane(sideLanes: number): number {
    return Math.max(sideLanes > 0 ? WAIT_BESIDE_HELD_MS : FIRST_WAIT_MS, 2 * this.longestMs);
  }

  /** The lanes share their time, so that one whose lock has come free soon has its turn. */
  inSideLane(sideLanes: number): number {
    return Math.max(FIRST_WAIT_MS / sideLanes, MIN_SIDE_WAIT_MS, this.longestMs);
  }

  /**
   * The wait while finding out which part of a group needs the held lock. Even free locks take a
   * few milliseconds to get, so that much is taken off.
   */
  get probeMs(): number {
    return Math.max(MIN_PROBE_MS, this.longestMs - MIN_SIDE_WAIT_MS);
  }
}
