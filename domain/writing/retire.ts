import { idInNamespace, type FeedbackEvent, type NewLogRow } from '../gate/feedback-event';
import { GateOutcome } from '../gate/gate-outcome';
import { keyIdentity } from '../gate/key';
import { isBlank, withRow } from '../gate/key-state';
import type { Unit } from '../ports/sql-access';

/**
 * Ends each key's log with its `reset` event, and frees its name. The retired key keeps its rows, so
 * history and upkeep see them as before, while reads and writes by that name find a new key.
 * The events must have ids and distinct keys. A key with no feedback gets none, unless `evenIfBlank`.
 */
export async function retire(
  unit: Unit,
  events: readonly FeedbackEvent[],
  { evenIfBlank }: { evenIfBlank: boolean },
): Promise<GateOutcome[]> {
  const [stored, known, eventIds, { policy }] = await Promise.all([
    unit.keys.lock(events),
    unit.log.identitiesOf(events),
    unit.log.reserve(events.length),
    unit.settings.get(),
  ]);
  const states = new Map(stored.map(({ keyId, state }) => [keyId, state]));
  const rows: NewLogRow[] = [];
  const outcomes = events.map((event, index) => {
    const { keyId, state } = stored[index]!;
    if (known.has(idInNamespace(event)) || (isBlank(state) && !evenIfBlank))
      return GateOutcome.deduped();
    const [eventId, verdict] = [
      eventIds[index]!,
      { kind: 'forcedZero', effectiveWeight: 0 } as const,
    ];
    states.set(keyId, withRow(state, { ...event, ...verdict, weight: 0, hasQuery: false }, policy));
    rows.push({ eventId, keyId, event, weight: 0, verdict, metadata: undefined });
    return GateOutcome.logged(verdict, eventId);
  });
  await Promise.all([
    unit.keys.save(states),
    unit.log.append(rows, new Map()),
    unit.keys.retire(new Map(rows.map(({ keyId, eventId }) => [keyId, eventId]))),
  ]);
  return outcomes;
}

export const isReset = ({ signal }: FeedbackEvent) => signal === 'reset';

/** A reset gives its target a new key, so the rows before it and after it cannot share a unit. */
export function runsOf(events: FeedbackEvent[]): FeedbackEvent[][] {
  const runs: FeedbackEvent[][] = [];
  const resetKeys = new Set<string>();
  for (const event of events) {
    const first = runs.at(-1)?.[0];
    const key = isReset(event) ? keyIdentity(event) : undefined;
    if (!first || isReset(first) !== isReset(event) || (key && resetKeys.has(key))) {
      runs.push([]);
      resetKeys.clear();
    }
    runs.at(-1)!.push(event);
    if (key) resetKeys.add(key);
  }
  return runs;
}
