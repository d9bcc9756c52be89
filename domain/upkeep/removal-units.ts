import { voterIdentity, voterOf, type BallotChange } from '../gate/ballot';
import type { KeyedEntry } from '../gate/feedback-event';
import { distinctKeys, type Key } from '../gate/key';
import { erased, pruned, withBallot, withoutUnlogged, type WholeKey } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { SidedMass } from '../gate/sided-mass';
import { isImplicit } from '../gate/signal';
import type { RowFilter } from '../ports/row-filter';
import type { Unit } from '../ports/sql-access';

async function lockWhole(unit: Unit, keys: readonly Key[]): Promise<Map<number, WholeKey>> {
  const stored = await unit.keys.lock(keys);
  const remainders = await unit.remainders.of(stored.map(({ keyId }) => keyId));
  return new Map(
    stored.map(({ keyId, state }) => [
      keyId,
      { state, remainder: remainders.get(keyId) ?? SidedMass.EMPTY },
    ]),
  );
}

async function saveWhole(unit: Unit, keys: ReadonlyMap<number, WholeKey>): Promise<void> {
  await Promise.all([
    unit.keys.save(new Map(Array.from(keys, ([keyId, { state }]) => [keyId, state]))),
    unit.remainders.save(new Map(Array.from(keys, ([keyId, { remainder }]) => [keyId, remainder]))),
  ]);
}

const queryIdsOf = (entries: readonly KeyedEntry[]) =>
  entries.flatMap(({ queryId }) => queryId ?? []);

/** Takes rows out of the log with all that hangs on them. Their weight is kept, or goes too. */
export async function removeEntries(
  unit: Unit,
  found: readonly KeyedEntry[],
  weight: 'keep' | 'remove',
  policy: Policy,
): Promise<{ events: number; claims: number }> {
  const keys = await lockWhole(unit, distinctKeys(found).keys);
  // They were found without a lock, so another job may have removed some already.
  const removedIds = new Set(await unit.log.remove(found.map(({ eventId }) => eventId)));
  const removed = found.filter(({ eventId }) => removedIds.has(eventId));

  const changes = await ballotsWithout(unit, removed, removedIds);
  for (const { keyId, before, after } of changes) {
    const key = keys.get(keyId)!;
    keys.set(keyId, { ...key, state: withBallot(key.state, before, after) });
  }
  const without = weight === 'keep' ? pruned : erased;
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

async function ballotsWithout(
  unit: Unit,
  removed: readonly KeyedEntry[],
  removedIds: ReadonlySet<number>,
): Promise<BallotChange[]> {
  const voters = removed
    .filter(({ signal }) => !isImplicit(signal))
    .map((entry) => voterOf(entry.keyId, entry, entry.eventId));
  const ballots = await unit.votes.ballotsOf(voters);
  return Array.from(
    new Map(voters.map((voter) => [voterIdentity(voter), voter])),
    ([identity, voter]) => {
      const before = ballots.get(identity) ?? [];
      return { ...voter, before, after: before.filter(({ eventId }) => !removedIds.has(eventId)) };
    },
  );
}

export async function removeUnloggedMass(
  unit: Unit,
  found: readonly Key[],
  policy: Policy,
): Promise<void> {
  const keys = await lockWhole(unit, found);
  for (const [keyId, key] of keys) keys.set(keyId, withoutUnlogged(key, policy));
  await saveWhole(unit, keys);
}

/** Other people's votes stay, without the words of the person who asked. */
export async function removeAskersQueries(unit: Unit, found: readonly KeyedEntry[]): Promise<void> {
  await Promise.all([
    unit.log.removeQueries(found.map(({ eventId }) => eventId)),
    unit.queries.release(queryIdsOf(found)),
  ]);
}

/** Gives the number of serves removed. A request goes with the last of them. */
export async function removeServes(
  unit: Unit,
  requestRowIds: readonly number[],
  filter: RowFilter,
): Promise<number> {
  const removed = await unit.serves.remove(await unit.serves.matching(requestRowIds, filter));
  const changes = new Map<number, number>();
  for (const { requestRowId, grade } of removed)
    if (grade === undefined) changes.set(requestRowId, (changes.get(requestRowId) ?? 0) - 1);
  // Without the lock, two jobs could each see the other's serves as left, and keep an empty request.
  const [, , queryIds] = await Promise.all([
    unit.requests.lock(requestRowIds),
    unit.requests.addUngraded(changes),
    unit.requests.removeEmpty(requestRowIds),
  ]);
  await unit.queries.release(queryIds);
  return removed.length;
}
