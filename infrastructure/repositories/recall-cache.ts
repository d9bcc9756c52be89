import { LRUCache } from 'lru-cache';
import type { Recalled } from '../../domain/ranking/feedback';

const MAX_BYTES = 16 * 1024 * 1024;

/** What ranking reads of a key for any question. It holds for as long as the key has this revision. */
export interface CachedKey {
  readonly revision: number;
  readonly recalled: Recalled;
}

/** The keys that were ranked last, by `keyIdentity`. */
export type RecallCache = LRUCache<string, CachedKey>;

/** An estimate of the memory that an entry takes. */
function bytesOf({ recalled: { admitted, voters } }: CachedKey, name: string): number {
  const ofEvents = 24 * admitted.weights.length + admitted.questions.numbers.byteLength;
  return 1000 + 2 * name.length + ofEvents + 250 * voters.flat().length;
}

export const recallCache = (): RecallCache =>
  new LRUCache({ maxSize: MAX_BYTES, sizeCalculation: bytesOf });
