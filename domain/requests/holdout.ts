/** A request's part in a holdout. */
export interface Holdout {
  /** The share that was being held out, above 0. */
  readonly share: number;
  readonly heldOut: boolean;
  /** Whether feedback changed its first result, or would have. */
  readonly changed: boolean;
}

/** Some requests that are alike in all this. */
export interface HoldoutCount extends Holdout {
  readonly actorId: string | null;
  readonly isFirstUsed: boolean;
  readonly count: number;
}

/**
 * `who` is an actor, or a request that has none. A larger share holds out the same ones and some more.
 * Changing the hash would move people between the sides of a running holdout.
 */
export function isHeldOut(
  who: string,
  share: number,
  sha256InHex: (text: string) => string,
): boolean {
  if (share === 0) return false;
  // The prefix keeps it apart from a host's own experiments that hash the same ids.
  return parseInt(sha256InHex(`holdout:${who}`).slice(0, 8), 16) < share * 2 ** 32;
}
