import { BLANK_STATE, recounted, rowCountOf } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { SidedMass } from '../gate/sided-mass';
import type { KeyRange, StoredKey } from '../ports/feedback-repositories';
import type { Cursor } from '../ports/page';
import type { Readers } from '../ports/read-access';
import { walk, type Job } from './job';
import { Tally, type KeyTally } from './tally';

/** How many keys are added up in memory at once, and how many are compared in one transaction. */
const KEYS_PER_PASS = 25_000;
const KEYS_PER_SLICE = 1000;

export interface Slice {
  readonly keys: KeyRange;
  /**
   * What the log says of each key, at the moment that `stored` was read in the same transaction.
   * It includes keys that have log rows and no state.
   */
  recount(readers: Readers, stored: readonly StoredKey[]): Promise<Map<number, KeyTally>>;
}

/** Some keys, and their log as it was added up outside any transaction. */
interface Pass {
  readonly tally: Tally;
  readonly end: Cursor;
  /** Each key's count of removed rows, from before the adding up began. */
  readonly removals: ReadonlyMap<number, number>;
}

/**
 * All keys, a slice at a time. The bulk of the log is added up outside any transaction, so that a
 * slice's own transaction is short: it reads only what writers have added since.
 */
export async function* slices(job: Job): AsyncGenerator<Slice> {
  let removals = new Map<number, number>();
  let [after, doneBefore] = [0, 0];
  for await (const page of walk(job, ({ keys }, cursor) => keys.page({}, cursor))) {
    for (const { keyId, state } of page.rows) removals.set(keyId, state.removals);
    if (removals.size < KEYS_PER_PASS && !page.isLast) continue;

    const keyIds = [...removals.keys()];
    const through = page.isLast ? Number.MAX_SAFE_INTEGER : keyIds.at(-1)!;
    const pass = await addUp(job, { after, through }, removals, (part) => {
      const done = Math.round(doneBefore + (page.done - doneBefore) * part);
      job.report({ step: 'keys', done, total: page.total });
    });
    for (let count = KEYS_PER_SLICE; after < through; count += KEYS_PER_SLICE) {
      const keys = { after, through: keyIds[count - 1] ?? through };
      yield {
        keys,
        recount: (readers, stored) => recount(readers, keys, stored, pass, job.policy),
      };
      await job.reads.pause();
      after = keys.through;
    }
    [removals, doneBefore] = [new Map<number, number>(), page.done];
  }
}

async function addUp(
  job: Job,
  keys: KeyRange,
  removals: Pass['removals'],
  report: (part: number) => void,
): Promise<Pass> {
  const tally = new Tally(job.policy);
  let end: Cursor | undefined;
  for await (const page of walk(job, ({ log }, cursor) => log.pageOfKeys(keys, cursor))) {
    for (const entry of page.rows) tally.add(entry);
    if (page.total > 0) report(page.done / page.total);
    end = page.next;
  }
  return { tally, end: end!, removals };
}

async function addRest({ log }: Readers, tally: Tally, keys: KeyRange, from?: Cursor) {
  let page = await log.pageOfKeys(keys, from);
  for (; ; page = await log.pageOfKeys(keys, page.next)) {
    for (const entry of page.rows) tally.add(entry);
    if (page.isLast) return tally;
  }
}

async function recount(
  readers: Readers,
  keys: KeyRange,
  stored: readonly StoredKey[],
  pass: Pass,
  policy: Policy,
): Promise<Map<number, KeyTally>> {
  const tally = await addRest(readers, new Tally(policy, pass.tally), keys, pass.end);
  const states = new Map(stored.map(({ keyId, state }) => [keyId, state]));
  const stateOf = (keyId: number) => states.get(keyId) ?? BLANK_STATE;
  const tallied = tally.keyIds().filter((keyId) => keyId > keys.after && keyId <= keys.through);
  const keyIds = [...new Set([...states.keys(), ...tallied])].sort((a, b) => a - b);

  // If no row of a key was removed meanwhile and the counts agree, the tally saw exactly its rows.
  // Otherwise it may have seen one that is gone, or passed one that had not been committed yet.
  const doubtful = keyIds.filter(
    (keyId) =>
      stateOf(keyId).removals !== (pass.removals.get(keyId) ?? 0) ||
      rowCountOf(stateOf(keyId).counts) !== rowCountOf(tally.of(keyId).state.counts),
  );
  const afresh = new Tally(policy);
  if (doubtful.length > 0)
    await addRest(readers, afresh, { after: doubtful[0]! - 1, through: doubtful.at(-1)! });

  const remainders = await readers.remainders.of(keyIds);
  return new Map(
    keyIds.map((keyId) => {
      const { state, ballots } = (doubtful.includes(keyId) ? afresh : tally).of(keyId);
      const whole = { state: stateOf(keyId), remainder: remainders.get(keyId) ?? SidedMass.EMPTY };
      return [keyId, { state: recounted(state, whole, policy), ballots }];
    }),
  );
}
