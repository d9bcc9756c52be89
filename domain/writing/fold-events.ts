import type { EventQuery, FeedbackEvent } from '../gate/feedback-event';
import { Fold, type Folded } from '../gate/fold';
import type { GateOutcome } from '../gate/gate-outcome';
import { isBlank, type KeyState } from '../gate/key-state';
import { MassAccumulator } from '../gate/mass-accumulator';
import { remember, type RememberedRow } from '../memory/remember';
import { Blocked, type Contention, type Unit } from '../ports/sql-access';
import type { Refusal } from '../refusal';
import { loadKeys } from './load-keys';

/** From this many events on, an actor's holding is stored as a sum, and not added up for each write. */
const EVENTS_WORTH_A_SUM = 32;

export type FoldAnswer = GateOutcome[] | Refusal | Blocked;

/** Folds one call's events, or only those at the positions that `isKept` accepts. */
export type FoldCall = (isKept?: (position: number) => boolean) => FoldAnswer;

/**
 * Locks and reads the keys, runs the fold, and writes each table once. `answerOf` is called for
 * each call in order. It can still drop some of that call's events, given what the earlier calls
 * did.
 */
export async function foldEvents<Answer>(
  unit: Unit,
  given: readonly (readonly FeedbackEvent[])[],
  answerOf: (fold: FoldCall, index: number) => Answer,
  contention?: Contention,
): Promise<Answer[]> {
  if (given.every((call) => call.length === 0))
    return given.map((_, index) => answerOf(() => [], index));

  const loaded = await loadKeys(unit, given, contention);
  const { calls, locked, ids, claims, ballots, voteMetadata, eventIds, queryIds } = loaded;
  const { policy, retainedFromMs } = loaded.settings;
  const states = new Map<number, KeyState>();
  for (const { keyId, state } of locked) states.set(keyId, state);
  const holdings = new Map<string, MassAccumulator>();
  for (const [identity, { parts }] of loaded.holdings) {
    const add = (sum: MassAccumulator, part: MassAccumulator) =>
      sum.plus(part.mass, part.clockMs, policy);
    holdings.set(identity, parts.reduce(add, MassAccumulator.EMPTY));
  }

  const fold = new Fold(
    { states, ids, claims, holdings, ballots, voteMetadata, retainedFromMs, eventIds },
    policy,
  );
  const answers = calls.map((call, index) =>
    answerOf((isKept) => {
      if (call instanceof Blocked) return call;
      return fold.answer(isKept ? call.filter((_, position) => isKept(position)) : call);
    }, index),
  );

  const { folded } = fold;
  // Locking created a row for each new key. If nothing was written to the key, saving it blank removes that row.
  for (const { keyId, state } of locked)
    if (!folded.states.has(keyId) && isBlank(state)) folded.states.set(keyId, state);
  const rows = loaded.memories
    ? remember(folded.rows, folded.states, loaded.memories, policy)
    : folded.rows;
  const sums = [...loaded.holdings].flatMap(([identity, { holder, parts, isSummed }]) => {
    const isDue = isSummed ? folded.holdings.has(identity) : parts.length >= EVENTS_WORTH_A_SUM;
    return isDue ? { holder, sum: folded.holdings.get(identity) ?? holdings.get(identity)! } : [];
  });
  await Promise.all([
    save(unit, folded, rows, queryIds),
    sums.length > 0 && unit.holdings.saveSums(sums),
  ]);
  return answers;
}

async function save(
  unit: Unit,
  { claimants, states, ballots }: Folded,
  rows: readonly RememberedRow[],
  reservedQueryIds: readonly number[],
): Promise<void> {
  const queries: EventQuery[] = [];
  const remembering = new Set<number>();
  for (const { keyId, event, trace } of rows) {
    if (event.query?.text !== undefined) queries.push(event.query);
    if (trace) remembering.add(keyId);
  }
  const queryIds =
    queries.length > 0
      ? await unit.queries.add(queries, reservedQueryIds)
      : new Map<string, number>();
  const writes = claimants.length > 0 ? [unit.claims.add(claimants)] : [];
  writes.push(unit.keys.save(states, remembering), unit.log.append(rows, queryIds));
  if (ballots.size > 0) writes.push(unit.votes.save([...ballots.values()]));
  await Promise.all(writes);
}
