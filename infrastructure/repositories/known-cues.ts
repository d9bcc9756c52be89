import { LRUCache } from 'lru-cache';
import type { Admitted } from '../../domain/ranking/uses';

/** About 10 MB. */
const MAX_EVENTS = 50_000;

/**
 * The admitted events of the busy keys that were lately ranked. Such a key has the most to read,
 * and the gate seldom lets it have more. A `revision` names one state of one key's events.
 */
export class KnownCues {
  private readonly entries = new LRUCache<string, { sinceMs: number; admitted: Admitted[] }>({
    maxSize: MAX_EVENTS,
    sizeCalculation: ({ admitted }) => admitted.length + 1,
  });

  get(revision: string, sinceMs: number): Admitted[] | undefined {
    const entry = this.entries.get(revision);
    if (!entry || entry.sinceMs > sinceMs) return undefined;
    const { admitted } = entry;
    const isAllRecent = (admitted.at(-1)?.atMs ?? sinceMs) >= sinceMs;
    return isAllRecent ? admitted : admitted.filter(({ atMs }) => atMs >= sinceMs);
  }

  set(revision: string, sinceMs: number, admitted: Admitted[]): void {
    this.entries.set(revision, { sinceMs, admitted });
  }
}
