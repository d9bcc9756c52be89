import { rowCountOf } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { NamedKey } from '../ports/feedback-repositories';
import type { ReadAccess, Readers } from '../ports/read-access';
import { walk } from './job';
import { checksOf, rangeOf, type Counted, type KeyCheck } from './key-check';
import { Tally, type KeyTally } from './tally';

// A key's rows are numbered and committed under its lock, so they become visible in order. If a key
// has gained three rows and lost none, those three are therefore its newest.

/** A key to check again. It has a tally only if no writer changed the key while its log was added up. */
export type Suspect = Counted | { readonly key: NamedKey; readonly tally?: undefined };

/** Reads the keys again and runs `check` on them, in one transaction. Keys that are gone are left out. */
export type Transact = (
  keys: NamedKey[],
  check: (readers: Readers, keys: NamedKey[]) => Promise<KeyCheck[]>,
) => Promise<KeyCheck[]>;

type Reads = Pick<ReadAccess, 'read' | 'snapshot' | 'pause'>;

/** How often a key's log is added up outside a transaction. If it lost rows each time, the next try is inside one. */
const ATTEMPTS_OUTSIDE = 5;

/** Checks keys exactly, beside any writer. Their logs are read outside the transaction. */
export async function recount(
  reads: Reads,
  suspects: readonly Suspect[],
  policy: Policy,
  transact: Transact,
): Promise<KeyCheck[]> {
  const checks: KeyCheck[] = [];
  let known = suspects.filter((suspect) => suspect.tally !== undefined);
  let unknown = suspects.filter(({ tally }) => !tally).map(({ key }) => key);
  for (let attempt = 1; known.length + unknown.length > 0; attempt++) {
    const isOutside = attempt <= ATTEMPTS_OUTSIDE;
    if (isOutside) known.push(...(await addUp(reads, unknown, policy)));
    const asked = isOutside ? known.map(({ key }) => key) : unknown;
    const checked = await transact(asked, async (readers, keys) => {
      const counted = await (isOutside
        ? caughtUp(readers, known, keys, policy)
        : addUp(inside(readers), keys, policy));
      const done = new Set(counted.map(({ key }) => key.keyId));
      unknown = keys.filter(({ keyId }) => !done.has(keyId));
      return checksOf(readers, counted, policy);
    });
    checks.push(...checked);
    known = [];
  }
  return checks;
}

function inside(readers: Readers): Reads {
  const read: Reads['read'] = (work) => work(readers);
  return { read, snapshot: read, pause: () => Promise.resolve() };
}

/** The keys as they are now, without those that are gone. */
export async function reread({ keys }: Readers, earlier: readonly NamedKey[]): Promise<NamedKey[]> {
  if (earlier.length === 0) return [];
  const keyIds = new Set(earlier.map(({ keyId }) => keyId));
  return (await keys.inRange(rangeOf(earlier))).filter(({ keyId }) => keyIds.has(keyId));
}

/** Notes each key with its newest row, and adds up its rows as far as that one. */
async function addUp(reads: Reads, asked: NamedKey[], policy: Policy): Promise<Counted[]> {
  if (asked.length === 0) return [];
  const newestIds = new Map<number, number>();
  const keys = await reads.snapshot(async (readers) => {
    const keys = await reread(readers, asked);
    for (const { keyId } of keys)
      newestIds.set(keyId, (await readers.log.newestOfKey(keyId, 1))[0]?.eventId ?? 0);
    return keys;
  });
  const [tally, range] = [new Tally(policy), rangeOf(asked)];
  for await (const { rows } of walk(reads, ({ log }, cursor) => log.pageOfKeys(range, cursor)))
    for (const row of rows) if (row.eventId <= (newestIds.get(row.keyId) ?? 0)) tally.add(row);
  return keys.map((key) => ({ key, tally: tally.of(key.keyId) }));
}

/** Adds each key's new rows to its tally. Keys that have lost a row meanwhile are left out. */
async function caughtUp(
  readers: Readers,
  known: readonly Counted[],
  keys: readonly NamedKey[],
  policy: Policy,
): Promise<Counted[]> {
  const before = new Map(known.map(({ key }) => [key.keyId, key.state]));
  // An erased key's id may be given to a new key, whose count of removals starts again.
  const intact = await withFirstRow(
    readers,
    new Map(known.map(({ key, tally }) => [key.keyId, tally])),
  );
  const tally = new Tally(policy, intact);
  const counted: Counted[] = [];
  for (const key of keys) {
    const { keyId, state } = key;
    const old = before.get(keyId)!;
    if (!intact.has(keyId) || state.removals !== old.removals) continue;
    const gained = rowCountOf(state.counts) - rowCountOf(old.counts);
    if (gained > 0)
      for (const row of (await readers.log.newestOfKey(keyId, gained)).reverse()) tally.add(row);
    counted.push({ key, tally: tally.of(keyId) });
  }
  return counted;
}

/** Leaves out the tallies whose first row is no longer in the log. */
export async function withFirstRow({ log }: Readers, tallies: ReadonlyMap<number, KeyTally>) {
  const rows = await log.rowsOf([...tallies.values()].flatMap((each) => each.firstEventId ?? []));
  const left = new Set<number | undefined>([undefined, ...rows.map(({ eventId }) => eventId)]);
  return new Map([...tallies].filter(([, { firstEventId }]) => left.has(firstEventId)));
}
