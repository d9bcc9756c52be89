import type { FeedbackEvent, NewLogRow } from '../gate/feedback-event';
import { profileIdentity } from '../gate/key';
import type { KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { isImplicit, signOf } from '../gate/signal';
import { isRepeat, MEMORY_SIZE, remembers } from './budget';
import { countActors, MAX_SIGHTINGS, newSighting, type Sighting } from './sightings';
import { traceOf, type Trace } from './trace';

/** What was stored before a batch. Each list is newest first. */
export interface Memories {
  /** By key id. */
  readonly traces: ReadonlyMap<number, readonly Trace[]>;
  /** By `profileIdentity`. */
  readonly sightings: ReadonlyMap<string, readonly Sighting[]>;
}

export interface RememberedRow extends NewLogRow {
  readonly trace?: Trace;
  readonly sighting?: Sighting;
}

/** Whether ranking can learn from the event, about its target or about the profile's actors. */
export const isTelling = ({ signal, mode, rankingOnly, query, requestId }: FeedbackEvent) =>
  isImplicit(signal) &&
  (mode === 'nominal' || rankingOnly === true) &&
  (query !== undefined || requestId !== undefined);

/** Decides what ranking remembers of the rows that the fold has made, and counts the streaks in `states`. */
export function remember(
  rows: readonly NewLogRow[],
  states: Map<number, KeyState>,
  known: Memories,
  policy: Policy,
): RememberedRow[] {
  const [traces, sightings] = [new Map(known.traces), new Map(known.sightings)];
  const actors = new Map<string, number>();

  function sight(event: FeedbackEvent, profile: string): Sighting | undefined {
    const earlier = sightings.get(profile) ?? [];
    const sighting = newSighting(earlier, event);
    if (sighting) sightings.set(profile, withNew(earlier, sighting, MAX_SIGHTINGS));
    if (sighting || !actors.has(profile)) actors.set(profile, countActors(sightings.get(profile)));
    return sighting;
  }

  function countStreak({ keyId, event }: NewLogRow): number {
    const [state, sign] = [states.get(keyId)!, signOf(event.signal)];
    const streak = Math.max(0, sign * state.streak) + 1;
    states.set(keyId, { ...state, streak: sign * streak });
    return streak;
  }

  return rows.map((row) => {
    const { keyId, eventId, event, weight, verdict } = row;
    if (!isTelling(event)) return row;
    const profile = profileIdentity(event);
    const sighting = sight(event, profile);
    if (!event.query) return { ...row, sighting };

    const memory = traces.get(keyId) ?? [];
    const trace = traceOf(event, { eventId, weight, question: event.query.question });
    if (isRepeat(memory, trace)) return { ...row, sighting };
    const offer = {
      trace,
      isAdmitted: verdict.kind === 'folded',
      streak: countStreak(row),
      actors: actors.get(profile)!,
    };
    // A moved event had its room in the budget of the target that it came from.
    if (!event.moved && !remembers(memory, offer, policy)) return { ...row, sighting };
    traces.set(keyId, withNew(memory, trace, MEMORY_SIZE));
    return { ...row, sighting, trace };
  });
}

function withNew<Item extends { atMs: number }>(latest: readonly Item[], item: Item, most: number) {
  const place = latest.findLastIndex(({ atMs }) => atMs > item.atMs) + 1;
  return latest.toSpliced(place, 0, item).slice(0, most);
}
