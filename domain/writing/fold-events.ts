import { HOLDING_HALF_LIVES, holderIdentity, holderOf, type Holder } from '../gate/admission';
import { voterIdentity, voterOf } from '../gate/ballot';
import { clockOf } from '../gate/evidence';
import { type FeedbackEvent, type KeyedEvent } from '../gate/feedback-event';
import { fold, type Folded, type Known } from '../gate/fold';
import { distinctKeys } from '../gate/key';
import { isBlank, type KeyState } from '../gate/key-state';
import { MassAccumulator } from '../gate/mass-accumulator';
import type { Policy } from '../gate/policy';
import { isImplicit } from '../gate/signal';
import type { Unit } from '../ports/sql-access';
import type { Question } from '../questions/question';

// A lookup that has nothing to look for is skipped. For a lone caller, even that costs time.
const NO_ENTRIES: ReadonlyMap<never, never> = new Map<never, never>();
const NO_CLAIMS: ReadonlySet<string> = new Set();
const NONE_LATE: ReadonlySet<FeedbackEvent> = new Set();
const NO_VOTES = { ballots: NO_ENTRIES, voteMetadata: NO_ENTRIES };

const namesSomeone = ({ actorId, requestId }: FeedbackEvent) =>
  actorId !== undefined || requestId !== undefined;

/** The unit around the fold: lock and load, decide, then write each table once. */
export async function foldEvents(
  unit: Unit,
  calls: readonly (readonly FeedbackEvent[])[],
): Promise<Folded['answers']> {
  const events: FeedbackEvent[] = [];
  for (const call of calls) for (const event of call) events.push(event);
  if (events.length === 0) return calls.map(() => []);

  const { keys, positions } = distinctKeys(events);
  const withIds = events.filter(({ id }) => id !== undefined);
  const withClaims = events.filter(({ claim }) => claim !== undefined);
  const reactions = events.filter(({ requestRowId }) => requestRowId !== undefined);
  // The locks come first, so that the rest sees all earlier writers of these keys. The settings
  // come last, so that an event whose id a prune has just removed is refused, not counted again.
  const [stored, ids, claims, late, eventIds, { policy, retainedFromMs }] = await Promise.all([
    unit.keys.lock(keys),
    withIds.length > 0 ? unit.log.identitiesOf(withIds) : NO_ENTRIES,
    withClaims.length > 0 ? unit.claims.takenAmong(withClaims) : NO_CLAIMS,
    reactions.length > 0 ? unit.moves.lateAmong(reactions) : NONE_LATE,
    unit.log.reserve(events.length),
    unit.settings.get(),
  ]);
  const states = new Map<number, KeyState>();
  for (const { keyId, state } of stored) states.set(keyId, state);
  const batch = events.map((event, index): KeyedEvent => ({
    keyId: stored[positions[index]!]!.keyId,
    // It is about content that has changed since it was shown.
    event: late.has(event) ? { ...event, mode: 'forcedZero' } : event,
  }));
  const [holdings, { ballots, voteMetadata }] = events.some(namesSomeone)
    ? await Promise.all([holdingsOf(unit, batch, states, policy), standingVotesOf(unit, batch)])
    : [NO_ENTRIES, NO_VOTES];

  let start = 0;
  const folded = fold(
    calls.map(({ length }) => batch.slice(start, (start += length))),
    { states, ids, claims, holdings, ballots, voteMetadata, retainedFromMs, eventIds },
    policy,
  );

  // Locking made a row for each new key. Saving it blank removes one on which nothing was written.
  for (const { keyId, state } of stored) {
    if (!folded.states.has(keyId) && isBlank(state)) folded.states.set(keyId, state);
  }
  await save(unit, folded);
  return folded.answers;
}

async function holdingsOf(
  unit: Unit,
  batch: readonly KeyedEvent[],
  states: ReadonlyMap<number, KeyState>,
  policy: Policy,
): Promise<Map<string, MassAccumulator>> {
  const holders = new Map<string, Holder>();
  let earliestClockMs = Infinity;
  for (const { keyId, event } of batch) {
    const holder = holderOf(keyId, event, policy);
    const state = holder && states.get(keyId)!;
    if (!state || state.counts.folded === 0) continue;
    holders.set(holderIdentity(holder), holder);
    earliestClockMs = Math.min(earliestClockMs, clockOf(state));
  }
  const sinceMs = Math.max(0, Math.floor(earliestClockMs - HOLDING_HALF_LIVES * policy.halfLifeMs));
  const holdings = new Map<string, MassAccumulator>();
  for (const { holder, weight, atMs } of await unit.log.heldBy([...holders.values()], sinceMs)) {
    const held = holdings.get(holderIdentity(holder)) ?? MassAccumulator.EMPTY;
    holdings.set(holderIdentity(holder), held.plus(weight, atMs, policy));
  }
  return holdings;
}

async function standingVotesOf(
  unit: Unit,
  batch: readonly KeyedEvent[],
): Promise<Pick<Known, 'ballots' | 'voteMetadata'>> {
  const votes = batch
    .filter(({ event }) => !isImplicit(event.signal) && namesSomeone(event))
    .map(({ keyId, event }) => ({ voter: voterOf(keyId, event), event }));
  if (votes.length === 0) return NO_VOTES;
  const ballots = await unit.votes.ballotsOf(votes.map(({ voter }) => voter));

  const mayBeRepeated = votes.flatMap(({ voter, event }) => {
    if (!event.onlyIfChanged || event.metadata === undefined) return [];
    const ballot = ballots.get(voterIdentity(voter));
    return ballot?.find(({ requestId }) => requestId === event.requestId)?.eventId ?? [];
  });
  const voteMetadata = new Map<number, string>();
  for (const { eventId, metadata } of await unit.log.rowsOf(mayBeRepeated))
    if (metadata !== undefined) voteMetadata.set(eventId, metadata);
  return { ballots, voteMetadata };
}

async function save(unit: Unit, { rows, claimants, states, ballots }: Folded): Promise<void> {
  const questions = new Map<string, Question>();
  for (const { event } of rows)
    if (event.query?.text !== undefined) questions.set(event.query.text, event.query.question);
  const queryIds = questions.size > 0 ? await unit.queries.add(questions) : NO_ENTRIES;
  const writes = claimants.length > 0 ? [unit.claims.add(claimants)] : [];
  writes.push(unit.keys.save(states), unit.log.append(rows, queryIds));
  if (ballots.size > 0) writes.push(unit.votes.save([...ballots.values()]));
  await Promise.all(writes);
}
