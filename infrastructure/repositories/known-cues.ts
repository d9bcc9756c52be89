import { LRUCache } from 'lru-cache';
import type { Admitted } from '../../domain/ranking/uses';

/** About 10 MB. */
const MAX_EVENTS = 50_000;

/**
 * The admitted events of the keys that were lately ranked, by `keyIdentity`. They are the stored
 * ones for as long as the key has the same revision.
 */
export type KnownCues = LRUCache<string, { revision: number; admitted: Admitted[] }>;

export const knownCues = (): KnownCues =>
  new LRUCache({ maxSize: MAX_EVENTS, sizeCalculation: ({ admitted }) => admitted.length + 1 });
