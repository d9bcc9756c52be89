import { distinct } from '../distinct';
import { voterIdentity, voterOf, type Ballot, type BallotChange } from '../gate/ballot';
import type { KeyedEntry } from '../gate/feedback-event';
import { distinctKeys, type Key } from '../gate/key';
import { erased, pruned, withBallot, withoutUnlogged, type WholeKey } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { SidedMass } from '../gate/sided-mass';
import { isImplicit, isVote, SIGNALS } from '../gate/signal';
import type { Page } from '../ports/page';
import type { RowFilter } from '../ports/row-filter';
import type { Unit } from '../ports/sql-access';
import { ERASED_QUESTION } from '../questions/question';
import { Tally } from './tally';

/** `prune` keeps the rows' weight. `erase` takes all of a voter's rows on a key, and `eraseOne` may not. */
export type Removal = 'prune' | 'erase' | 'eraseOne';

async function lockWhole(unit: Unit, found: readonly Key[]) {
  const [stored, { policy }] = await Promise.all([
    unit.keys.lockWithRetired(distinctKeys(found).keys),
    unit.settings.get(),
  ]);
  const remainders = await unit.remainders.of(stored.map(({ keyId }) => keyId));
  const keys = new Map<number, WholeKey>();
  for (const { keyId, state } of stored)
    keys.set(keyId, { state, remainder: remainders.get(keyId) ?? SidedMass.EMPTY });
  return { keys, policy };
}

async function saveWhole(unit: Unit, keys: ReadonlyMap<number, WholeKey>): Promise<void> {
  await Promise.all([
    unit.keys.save(new Map(Array.from(keys, ([keyId, { state }]) => [keyId, state]))),
    unit.remainders.save(new Map(Array.from(keys, ([keyId, { remainder }]) => [keyId, remainder]))),
  ]);
}

const voterOfEntry = (entry: KeyedEntry) => voterOf(entry.keyId, entry, entry.eventId);

const queryIdsOf = (entries: readonly KeyedEntry[]) =>
  entries.flatMap(({ queryId }) => queryId ?? []);

/** Takes rows out of the log with all that hangs on them. */
export async function removeEntries(
  unit: Unit,
  found: readonly KeyedEntry[],
  removal: Removal,
): Promise<{ events: number; claims: number }> {
  const { keys, policy } = await lockWhole(unit, found);
  // They were found without a lock, so another job may have removed some already.
  const removedIds = new Set(await unit.log.remove(found.map(({ eventId }) => eventId)));
  const removed = found.filter(({ eventId }) => removedIds.has(eventId));

  const changes = await ballotChanges(unit, removed, (before, entry) =>
    removal === 'eraseOne'
      ? ballotInLog(unit, entry, policy)
      : before.filter(({ eventId }) => !removedIds.has(eventId)),
  );
  for (const { keyId, before, after } of changes) {
    const key = keys.get(keyId)!;
    keys.set(keyId, { ...key, state: withBallot(key.state, before, after) });
  }
  const without = removal === 'prune' ? pruned : erased;
  for (const entry of removed)
    keys.set(entry.keyId, without(keys.get(entry.keyId)!, entry, policy));

  const [claims] = await Promise.all([
    unit.claims.release(removed.filter((entry) => entry.claim)),
    unit.votes.save(changes),
    unit.queries.release(queryIdsOf(removed)),
    saveWhole(unit, keys),
  ]);
  return { events: removed.length, claims };
}

async function ballotChanges(
  unit: Unit,
  removed: readonly KeyedEntry[],
  ballotAfter: (before: Ballot, entry: KeyedEntry) => Ballot | Promise<Ballot>,
): Promise<BallotChange[]> {
  const votes = distinct(
    removed.filter(({ signal }) => !isImplicit(signal)),
    (entry) => voterIdentity(voterOfEntry(entry)),
  );
  const ballots = await unit.votes.ballotsOf(votes.map(voterOfEntry));
  const changes: BallotChange[] = [];
  for (const entry of votes) {
    const voter = voterOfEntry(entry);
    const before = ballots.get(voterIdentity(voter)) ?? [];
    changes.push({ ...voter, before, after: await ballotAfter(before, entry) });
  }
  return changes;
}

/** From the voter's rows that are left, so that a vote which the removed one replaced stands again. */
async function ballotInLog({ log }: Unit, entry: KeyedEntry, policy: Policy): Promise<Ballot> {
  const { namespace, profileId, targetId, actorId } = entry;
  const signals = SIGNALS.filter((signal) => !isImplicit(signal));
  const tally = new Tally(policy);
  let page: Page<KeyedEntry> | undefined;
  do {
    page = await log.page({ namespace, profileId, targetId, actorId, signals }, page?.next);
    for (const row of page.rows) tally.add(row);
  } while (!page.isLast);
  return tally.of(entry.keyId).ballots?.get(voterOfEntry(entry).voterId) ?? [];
}

export async function removeUnloggedMass(unit: Unit, found: readonly Key[]): Promise<void> {
  const { keys, policy } = await lockWhole(unit, found);
  for (const [keyId, key] of keys) keys.set(keyId, withoutUnlogged(key, policy));
  await saveWhole(unit, keys);
}

/** Other people's votes stay, with no trace of the words of the person who asked. */
export async function removeAskersQueries(unit: Unit, found: readonly KeyedEntry[]): Promise<void> {
  const { keys } = await lockWhole(unit, found);
  const eventIds = new Set(found.map(({ eventId }) => eventId));
  const changes = await ballotChanges(unit, found, (before) =>
    before.map((vote) =>
      eventIds.has(vote.eventId) && isVote(vote.signal)
        ? { ...vote, question: ERASED_QUESTION }
        : vote,
    ),
  );
  // This tells a `verify` or a `rebuild` beside it that rows which it has read have changed.
  for (const [keyId, key] of keys)
    keys.set(keyId, { ...key, state: { ...key.state, removals: key.state.removals + 1 } });
  await Promise.all([
    unit.log.removeQueries([...eventIds]),
    unit.votes.save(changes),
    unit.queries.release(queryIdsOf(found)),
    saveWhole(unit, keys),
  ]);
}

/** Gives the number of serves removed. A request goes with the last of them, its example with any. */
export async function removeServes(
  unit: Unit,
  requestRowIds: readonly number[],
  filter: RowFilter,
): Promise<number> {
  const removed = await unit.serves.remove(await unit.serves.matching(requestRowIds, filter));
  const [ungraded, lost] = [new Map<number, number>(), new Map<number, number>()];
  for (const { requestRowId, grade } of removed) {
    lost.set(requestRowId, (lost.get(requestRowId) ?? 0) + 1);
    if (grade === undefined) ungraded.set(requestRowId, (ungraded.get(requestRowId) ?? 0) - 1);
  }
  // Without the lock, two jobs could each see the other's serves as left, and keep an empty request.
  const [, queryIds] = await Promise.all([
    unit.requests.lock(requestRowIds),
    unit.requests.removeEmpty(requestRowIds),
    unit.requests.addUngraded(ungraded),
    unit.requests.addErased(lost),
    unit.examples.removeOf([...lost.keys()]),
  ]);
  await unit.queries.release(queryIds);
  return removed.length;
}
