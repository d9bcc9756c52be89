import { BLANK_STATE, rowCountOf, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { KeyRange } from '../ports/feedback-repositories';
import type { Cursor } from '../ports/page';
import type { Readers } from '../ports/read-access';
import { walk, type Job } from './job';
import { checksOf, type KeyCheck } from './key-check';
import { countDifferences } from './problems';
import { recount, reread, withFirstRow, type Suspect } from './recount';
import { Tally, type KeyTally } from './tally';

/** How many keys are added up in memory at once, and how many are compared in one transaction. */
const KEYS_PER_PASS = 12_000;
const KEYS_PER_SLICE = 1000;

export interface Slice {
  readonly checks: KeyCheck[];
  /** The log rows that belong to no key, by the key id that they have. */
  readonly orphans: ReadonlyMap<number, KeyTally>;
}

/** If neither number has changed, a key has the same rows as before. */
const revisionOf = ({ counts, removals }: KeyState) => ({ rows: rowCountOf(counts), removals });

/** Some keys, and their log as it was added up outside any transaction. */
interface Pass {
  readonly tally: Tally;
  readonly end: Cursor;
  /** From before the adding up began. */
  readonly revisions: ReadonlyMap<number, ReturnType<typeof revisionOf>>;
}

/** Compares all keys with their logs, a slice at a time. It takes no lock. */
export async function* survey(job: Job, policy: Policy): AsyncGenerator<Slice> {
  let revisions = new Map<number, ReturnType<typeof revisionOf>>();
  let [after, doneBefore] = [0, 0];
  for await (const page of walk(job.reads, ({ keys }, cursor) => keys.page({}, cursor))) {
    for (const { keyId, state } of page.rows) revisions.set(keyId, revisionOf(state));
    if (revisions.size < KEYS_PER_PASS && !page.isLast) continue;

    const keyIds = [...revisions.keys()];
    const through = page.isLast ? Number.MAX_SAFE_INTEGER : keyIds.at(-1)!;
    const added = await addUp(job, { after, through }, policy, (part) => {
      const done = Math.round(doneBefore + (page.done - doneBefore) * part);
      job.report({ step: 'keys', done, total: page.total });
    });
    for (let count = KEYS_PER_SLICE; after < through; count += KEYS_PER_SLICE) {
      const range = { after, through: keyIds[count - 1] ?? through };
      yield await sliceOf(job, range, { ...added, revisions }, policy);
      await job.reads.pause();
      after = range.through;
    }
    revisions = new Map();
    doneBefore = page.done;
  }
}

async function addUp(job: Job, range: KeyRange, policy: Policy, report: (part: number) => void) {
  const tally = new Tally(policy);
  let end: Cursor | undefined;
  for await (const page of walk(job.reads, ({ log }, cursor) => log.pageOfKeys(range, cursor))) {
    for (const entry of page.rows) tally.add(entry);
    if (page.total > 0) report(page.done / page.total);
    end = page.next;
  }
  return { tally, end: end! };
}

async function sliceOf(
  { reads }: Job,
  range: KeyRange,
  pass: Pass,
  policy: Policy,
): Promise<Slice> {
  const { checks, orphans } = await reads.snapshot((readers) =>
    compare(readers, range, pass, policy),
  );
  const certain: KeyCheck[] = [];
  const suspects: Suspect[] = [];
  // The pass may have counted a row that has since been removed, or missed one that committed late.
  for (const check of checks) {
    const { key, expected } = check;
    const now = revisionOf(key.state);
    const then = pass.revisions.get(key.keyId) ?? revisionOf(BLANK_STATE);
    if (now.removals !== then.removals) suspects.push({ key });
    else if (countDifferences(key.state, expected).length === 0) certain.push(check);
    else suspects.push(now.rows === then.rows ? check : { key });
  }
  const recounted = await recount(reads, suspects, policy, (keys, check) =>
    reads.snapshot(async (readers) => check(readers, await reread(readers, keys))),
  );
  return { checks: [...certain, ...recounted].sort((a, b) => a.key.keyId - b.key.keyId), orphans };
}

/** Runs in a snapshot. It is quick, because it reads only the rows that were added since the pass. */
async function compare(readers: Readers, range: KeyRange, pass: Pass, policy: Policy) {
  const keys = await readers.keys.inRange(range);
  const tally = new Tally(policy, pass.tally.keys);
  for (let cursor = pass.end, isLast = false; !isLast;) {
    const page = await readers.log.pageOfKeys(range, cursor);
    for (const entry of page.rows) tally.add(entry);
    [cursor, isLast] = [page.next, page.isLast];
  }

  const orphans = new Map<number, KeyTally>();
  for (const keyId of [...pass.tally.keys.keys(), ...tally.keys.keys()])
    if (keyId > range.after && keyId <= range.through) orphans.set(keyId, tally.of(keyId));
  for (const { keyId } of keys) orphans.delete(keyId);

  const counted = keys.map((key) => ({ key, tally: tally.of(key.keyId) }));
  return {
    checks: await checksOf(readers, counted, policy),
    orphans: await withFirstRow(readers, orphans),
  };
}
