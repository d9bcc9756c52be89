import { rowCountOf } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { StoredKey } from '../ports/feedback-repositories';
import type { Readers } from '../ports/read-access';
import { loggedEventOf, type LoggedEvent } from './logged-event';

/** Newest first, through the keys in their order. */
export async function latestEvents(
  { log }: Readers,
  keys: readonly StoredKey[],
  policy: Policy,
  limit: number,
  before?: number,
): Promise<LoggedEvent[]> {
  const events: LoggedEvent[] = [];
  for (const { keyId, state } of keys) {
    // Asking for no more than there are spares a search through the whole log.
    const count = Math.min(limit - events.length, rowCountOf(state.counts));
    if (count === 0) continue;
    for (const row of await log.newestOfKey(keyId, count, before))
      events.push(loggedEventOf(row, policy));
  }
  return events;
}
