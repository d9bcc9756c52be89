import { isHeld } from '../gate/admission';
import { voterIdentity, voterIdOf, voterOf, type Ballot } from '../gate/ballot';
import type { FeedbackEvent, KeyedEvent } from '../gate/feedback-event';
import { distinctKeys, keyIdentity } from '../gate/key';
import { isImplicit } from '../gate/signal';
import { isTelling } from '../memory/remember';
import { Blocked, type Contention, type Unit } from '../ports/sql-access';

// A lookup that has nothing to look for is skipped. For a lone caller, even that costs time.
const NO_ENTRIES: ReadonlyMap<never, never> = new Map<never, never>();
const NO_CLAIMS: ReadonlySet<string> = new Set();
const NONE_LATE: ReadonlySet<FeedbackEvent> = new Set();

const hasBallot = ({ signal, actorId, requestId }: FeedbackEvent) =>
  !isImplicit(signal) && (actorId !== undefined || requestId !== undefined);

/**
 * Locks the keys of the calls' events, and reads all that the fold needs, in one round trip. A call
 * with a key that could not be locked is given as `Blocked`.
 */
export async function loadKeys(
  unit: Unit,
  given: readonly (readonly FeedbackEvent[])[],
  contention?: Contention,
) {
  const tried = contention ? given.map((call) => unlessHeld(call, contention)) : given;
  const events: FeedbackEvent[] = [];
  for (const call of tried)
    if (!(call instanceof Blocked)) for (const event of call) events.push(event);

  const { keys, positions } = distinctKeys(events);
  const withIds = events.filter(({ id }) => id !== undefined);
  const withClaims = events.filter(({ claim }) => claim !== undefined);
  const withQueries = events.filter(({ query }) => query?.text !== undefined);
  const reactions = events.filter(({ requestRowId }) => requestRowId !== undefined);
  const holders = events.filter(isHeld);
  const telling = events.filter(isTelling);
  const voters = events.filter(hasBallot).map((key) => ({ key, voterId: voterIdOf(key) }));
  // The locks come first, so that the other reads see every earlier write to these keys. The
  // settings come last: if a prune has just removed an event's id, its new cut then refuses the event.
  const [stored, ids, claims, late, holdings, ballots, memories, eventIds, queryIds, settings] =
    await Promise.all([
      contention?.skipsLocked ? unit.keys.lockIfFree(keys) : unit.keys.lock(keys),
      withIds.length > 0 ? unit.log.identitiesOf(withIds) : NO_ENTRIES,
      withClaims.length > 0 ? unit.claims.takenAmong(withClaims) : NO_CLAIMS,
      reactions.length > 0 ? unit.moves.lateAmong(reactions) : NONE_LATE,
      holders.length > 0 ? unit.holdings.of(holders) : NO_ENTRIES,
      voters.length > 0 ? unit.votes.ballotsOn(voters) : NO_ENTRIES,
      telling.length > 0 ? unit.memories.of(telling) : undefined,
      unit.log.reserve(events.length),
      withQueries.length > 0 ? unit.queries.reserve(withQueries.length) : [],
      unit.settings.get(),
    ]);

  let next = 0;
  const calls = tried.map((call): KeyedEvent[] | Blocked => {
    if (call instanceof Blocked) return call;
    let blocked: Blocked | undefined;
    const keyed = call.map((event): KeyedEvent => {
      const key = stored[positions[next++]!];
      if (!key) blocked ??= new Blocked(keyIdentity(event));
      // A late reaction is about content that has changed since it was shown.
      const counted = late.has(event)
        ? { ...event, mode: 'forcedZero' as const, rankingOnly: false }
        : event;
      return { keyId: key?.keyId ?? 0, event: counted };
    });
    return blocked ?? keyed;
  });
  const voteMetadata = ballots.size > 0 ? await standingMetadata(unit, calls, ballots) : NO_ENTRIES;
  const locked = stored.filter((key) => key !== undefined);
  return {
    calls,
    locked,
    ids,
    claims,
    holdings,
    ballots,
    voteMetadata,
    memories,
    eventIds,
    queryIds,
    settings,
  };
}

function unlessHeld(call: readonly FeedbackEvent[], { heldKeys }: Contention) {
  const key = call.map(keyIdentity).find((each) => heldKeys.has(each));
  return key === undefined ? call : new Blocked(key);
}

/** The metadata of the standing votes that one of the events may only repeat, by event id. */
async function standingMetadata(
  unit: Unit,
  calls: readonly (readonly KeyedEvent[] | Blocked)[],
  ballots: ReadonlyMap<string, Ballot>,
): Promise<Map<number, string>> {
  const events = calls.flatMap((call) => (call instanceof Blocked ? [] : call));
  const mayBeRepeated = events.flatMap(({ keyId, event }) => {
    if (!event.onlyIfChanged || event.metadata === undefined) return [];
    const ballot = ballots.get(voterIdentity(voterOf({ ...event, keyId })));
    return ballot?.find(({ requestId }) => requestId === event.requestId)?.eventId ?? [];
  });
  const rows = await unit.log.rowsOf([...new Set(mayBeRepeated)]);
  return new Map(rows.flatMap((row) => (row.metadata ? [[row.eventId, row.metadata]] : [])));
}
