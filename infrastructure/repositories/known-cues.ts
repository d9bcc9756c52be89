import { LRUCache } from 'lru-cache';
import type { Admitted } from '../../domain/ranking/uses';

const MAX_BYTES = 16 * 1024 * 1024;

/**
 * The admitted events of the keys that were lately ranked, by `keyIdentity`. They are the stored
 * ones for as long as the key has the same revision.
 */
export type KnownCues = LRUCache<string, { revision: number; admitted: Admitted }>;

const bytesOf = ({ weights, questions }: Admitted) =>
  600 + 24 * weights.length + questions.numbers.byteLength;

export const knownCues = (): KnownCues =>
  new LRUCache({ maxSize: MAX_BYTES, sizeCalculation: ({ admitted }) => bytesOf(admitted) });
