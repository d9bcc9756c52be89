import type { Sha256 } from '../ports/sha256';

/** A request's part in a holdout. */
export interface Holdout {
  /** The share that was being held out, above 0. */
  readonly share: number;
  readonly heldOut: boolean;
  /** Whether feedback changed its first result, or would have. */
  readonly changed: boolean;
}

/**
 * `who` is an actor, or a request that has none. A larger share holds out the same ones and some more.
 * Changing the hash would move people between the sides of a running holdout.
 */
export function isHeldOut(who: string, share: number, sha256: Sha256): boolean {
  if (share === 0) return false;
  const digest = sha256.ofParts();
  // The prefix keeps it apart from a host's own experiments that hash the same ids.
  digest.update(`holdout:${who}`);
  return parseInt(digest.digest('hex').slice(0, 8), 16) < share * 2 ** 32;
}
