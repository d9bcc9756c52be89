import { voterOf, type FeedbackEvent, type Voter } from '../gate/feedback-event';
import { fold } from '../gate/fold';
import { GateOutcome } from '../gate/gate-outcome';
import { distinctKeys } from '../gate/key';
import { isBlank } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Unit } from '../ports/sql-access';

/** The unit around the fold: lock and load, decide, then write each table once. */
export async function foldEvents(
  unit: Unit,
  events: readonly FeedbackEvent[],
  policy: Policy,
): Promise<GateOutcome[]> {
  if (events.length === 0) return [];
  const { keys, positions } = distinctKeys(events);
  // These run in order. The locks come first, so that the rest sees all earlier writers of these
  // keys. The cut comes last, so that an id which a prune has just removed is refused instead.
  const [stored, ids, claims, { seqs, retainedFromMs }] = await Promise.all([
    unit.keys.lock(keys),
    unit.log.identitiesOf(events.filter((event) => event.id !== undefined)),
    unit.claims.takenAmong(events.filter((event) => event.claim !== undefined)),
    unit.log.reserve(events.length),
  ]);
  const batch = events.map((event, index) => ({ keyId: stored[positions[index]!]!.keyId, event }));
  const votes = await unit.log.votesOf(
    batch
      .map(({ keyId, event }) => voterOf(keyId, event))
      .filter((voter): voter is Voter => voter !== undefined),
  );
  const states = new Map(stored.map(({ keyId, state }) => [keyId, state]));

  const folded = fold(batch, { states, ids, claims, votes, retainedFromMs }, policy);

  // Locking made a row for each new key; saving it blank removes one that only duplicates named.
  for (const { keyId, state } of stored) {
    if (!folded.states.has(keyId) && isBlank(state)) folded.states.set(keyId, state);
  }
  await unit.claims.add(folded.claimants);
  await unit.keys.save(folded.states);
  await unit.log.append(folded.rows, seqs);

  let logged = 0;
  return folded.verdicts.map((verdict, index) => {
    if (!verdict) return GateOutcome.deduped();
    return events[index]!.mode === 'bare' ? verdict : GateOutcome.logged(verdict, seqs[logged++]!);
  });
}
