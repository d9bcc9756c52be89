import { LRUCache } from 'lru-cache';
import type { Recalled } from '../../domain/ranking/recalled';

const MAX_BYTES = 32 * 1024 * 1024;

/** What ranking reads of a key for any question. It holds for as long as the key has this revision. */
export interface CachedKey {
  readonly revision: number;
  readonly recalled: Recalled;
  /** The traces of its events as they are stored, so that a later revision need not read their queries again. */
  readonly traces: string;
  readonly lastEventId: number;
}

/** The keys that were ranked last, by `keyIdentity`. */
export type RecallCache = LRUCache<string, CachedKey>;

/** An estimate of the memory that an entry takes. */
function bytesOf({ recalled: { events, queries, votedQueries } }: CachedKey, name: string): number {
  const ofEvents = 150 * events.length + queries.numbers.byteLength;
  return (
    1000 + 2 * name.length + ofEvents + 250 * votedQueries.count + votedQueries.numbers.byteLength
  );
}

export const recallCache = (maxSize = MAX_BYTES): RecallCache =>
  new LRUCache({ maxSize, sizeCalculation: bytesOf });
