import { distinct } from '../lists';
import { voterIdentity, voterOf, type Ballot, type BallotChange } from '../gate/ballot';
import type { KeyedEntry } from '../gate/feedback-event';
import { distinctKeys, type Key } from '../gate/key';
import { erased, pruned, withBallot, withoutUnlogged, type WholeKey } from '../gate/key-state';
import { SidedMass } from '../gate/sided-mass';
import { isImplicit } from '../gate/signal';
import type { RowFilter } from '../ports/row-filter';
import type { Unit } from '../ports/sql-access';
import { ERASED_QUESTION } from '../questions/question';
import type { StoredRequest } from '../requests/request';
import { loggedBallotOf } from './logged-ballots';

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
    unit.holdings.forgetSums([...keys.keys()]),
    unit.remainders.save(new Map(Array.from(keys, ([keyId, { remainder }]) => [keyId, remainder]))),
  ]);
}

const queryIdsOf = (entries: readonly KeyedEntry[]) =>
  entries.flatMap(({ queryId }) => queryId ?? []);

/** Removes log rows with their claims, votes and queries, and updates their keys. */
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
    // From the voter's rows that are left, so that a vote which the removed one replaced stands again.
    removal === 'eraseOne'
      ? loggedBallotOf(unit, voterOf(entry))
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
    (entry) => voterIdentity(voterOf(entry)),
  );
  const ballots = await unit.votes.ballotsOf(votes.map(voterOf));
  const changes: BallotChange[] = [];
  for (const entry of votes) {
    const voter = voterOf(entry);
    const before = ballots.get(voterIdentity(voter)) ?? [];
    changes.push({ ...voter, before, after: await ballotAfter(before, entry) });
  }
  return changes;
}

export async function removeUnloggedMass(unit: Unit, found: readonly Key[]): Promise<void> {
  const { keys, policy } = await lockWhole(unit, found);
  for (const [keyId, key] of keys) keys.set(keyId, withoutUnlogged(key, policy));
  await saveWhole(unit, keys);
}

/**
 * Other people's votes stay, with no trace of the person who asked. Each list has all the votes on
 * one request. They get a new request id together, so that they still replace each other.
 */
export async function removeAskers(unit: Unit, requests: readonly KeyedEntry[][]): Promise<void> {
  const found = requests.flat();
  const changed = new Map(
    requests.flatMap((votes) =>
      votes.map(({ eventId, requestId, question }) => [
        eventId,
        {
          eventId,
          requestId: requestId && `erased:${votes[0]!.eventId}`,
          question: question && ERASED_QUESTION,
        },
      ]),
    ),
  );
  const keys = await unit.keys.lockWithRetired(distinctKeys(found).keys);
  const changes = await ballotChanges(unit, found, (before) =>
    before.map((vote) =>
      changed.has(vote.eventId) ? { ...vote, ...changed.get(vote.eventId) } : vote,
    ),
  );
  await Promise.all([
    unit.log.removeAskers([...changed.values()]),
    // Saving a key tells every process to read its votes again.
    unit.keys.save(new Map(keys.map(({ keyId, state }) => [keyId, state]))),
    unit.votes.save(changes),
    unit.queries.release(queryIdsOf(found)),
  ]);
}

/** Only the profile and the target are checked for each serve. The other conditions apply to the request. */
export const matchingServes = ({ serves }: StoredRequest, { profileId, targetId }: RowFilter) =>
  serves.filter(
    (serve) =>
      serve.profileId === (profileId ?? serve.profileId) &&
      serve.targetId === (targetId ?? serve.targetId),
  );

/** Gives the number of serves removed. A request goes with its last serve, and its example with any. */
export async function removeServes(
  unit: Unit,
  requestRowIds: readonly number[],
  filter: RowFilter,
): Promise<number> {
  const [emptied, shortened]: [number[], StoredRequest[]] = [[], []];
  let count = 0;
  for (const request of await unit.requests.lock(requestRowIds)) {
    const removed = new Set(matchingServes(request, filter));
    const serves = request.serves.filter((serve) => !removed.has(serve));
    const erased = request.erased + removed.size;
    if (serves.length === 0) emptied.push(request.rowId);
    else if (removed.size > 0) shortened.push({ ...request, serves, erased, features: undefined });
    count += removed.size;
  }
  const [queryIds] = await Promise.all([
    unit.requests.remove(emptied),
    unit.requests.save(shortened),
    unit.examples.removeOf([...emptied, ...shortened.map(({ rowId }) => rowId)]),
  ]);
  await unit.queries.release(queryIds);
  return count;
}

/** Takes an implicit event's click or grade off its serve. The request's example goes with a use. */
export async function removeReaction(unit: Unit, entry: KeyedEntry): Promise<void> {
  const { namespace, requestId, targetId, signal, claim } = entry;
  if (requestId === undefined || !isImplicit(signal)) return;
  const [request] = await unit.requests.lockNamed([{ namespace, requestId }]);
  if (!request) return;
  const [mark, isUse] = [claim ? 'grade' : 'click', signal === 'implicit_positive'] as const;
  const serves = request.serves.map((serve) =>
    serve.targetId === targetId && (serve[mark] === 'used') === isUse
      ? { ...serve, [mark]: undefined }
      : serve,
  );
  await unit.requests.save([{ ...request, serves }]);
  if (isUse) await unit.examples.removeOf([request.rowId]);
}
