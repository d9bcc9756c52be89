import { BLANK_STATE, NO_MASS, rowCountOf, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Readers } from '../ports/read-access';
import type { StoredKey } from '../ports/repositories';
import type { Job } from './job';
import { EVERY_ROW, segmentsOf, type Span } from './span';
import { Tally } from './tally';

/** How many keys are added up in memory at once, and how many are compared in one transaction. */
const KEYS_PER_PASS = 25_000;
const KEYS_PER_SLICE = 1000;

export interface Slice {
  readonly keys: Span;
  /**
   * What the log says each key's state is, at the moment that `stored` was read in the same
   * transaction. It includes keys that have log rows and no state.
   */
  recount(readers: Readers, stored: readonly StoredKey[]): Promise<Map<number, KeyState>>;
}

/**
 * All keys, a slice at a time. The bulk of the log is added up outside any transaction, so that a
 * slice's own transaction is short: it reads only what writers have added since.
 */
export async function* slices(job: Job): AsyncGenerator<Slice> {
  const { reads, policy } = job;
  const { through: total } = await reads.read(({ keys }) => keys.extent());
  for await (const pass of divide(job, EVERY_ROW, KEYS_PER_PASS)) {
    const extent = await reads.read(({ log }) => log.extent());
    const [first, last] = [pass.after, Math.min(pass.through, total)];
    const tally = new Tally(policy);
    for (const span of segmentsOf(extent)) {
      await reads.read((readers) => addUp(readers, tally, pass, span));
      const share = (span.through - extent.after) / (extent.through - extent.after);
      job.report({ step: 'keys', done: Math.round(first + (last - first) * share), total });
      await reads.pause();
    }
    for await (const keys of divide(job, pass, KEYS_PER_SLICE)) {
      const head = { tally, throughSeq: extent.through };
      yield { keys, recount: (readers, stored) => recount(readers, keys, stored, head, policy) };
      await reads.pause();
    }
  }
}

async function* divide({ reads }: Job, whole: Span, count: number): AsyncGenerator<Span> {
  for (let rest = whole; rest.after < rest.through;) {
    const part = await reads.read(({ keys }) => keys.firstKeysOf(rest, count));
    yield part;
    rest = { after: part.through, through: whole.through };
  }
}

async function addUp({ log }: Readers, tally: Tally, keys: Span, rows: Span): Promise<void> {
  for (const span of segmentsOf(rows)) {
    for (const entry of await log.entriesOfKeys(keys, span)) tally.add(entry);
  }
}

async function recount(
  readers: Readers,
  keys: Span,
  stored: readonly StoredKey[],
  head: { tally: Tally; throughSeq: number },
  policy: Policy,
): Promise<Map<number, KeyState>> {
  const extent = await readers.log.extent();
  const tally = new Tally(policy, head.tally);
  await addUp(readers, tally, keys, { after: head.throughSeq, through: extent.through });

  const states = new Map(stored.map(({ keyId, state }) => [keyId, state]));
  const tallied = tally.keyIds().filter((keyId) => keyId > keys.after && keyId <= keys.through);
  const keyIds = [...new Set([...states.keys(), ...tallied])].sort((a, b) => a - b);

  // A count that differs may only mean that a prune or an erase took rows that were added up.
  const doubtful = keyIds.filter(
    (keyId) => rowCountOf(tally.stateOf(keyId)) !== rowCountOf(states.get(keyId) ?? BLANK_STATE),
  );
  const afresh = new Tally(policy);
  if (doubtful.length > 0) {
    await addUp(readers, afresh, { after: doubtful[0]! - 1, through: doubtful.at(-1)! }, extent);
  }

  const remainders = await readers.remainders.of(keyIds);
  return new Map(
    keyIds.map((keyId) => {
      const logged = (doubtful.includes(keyId) ? afresh : tally).stateOf(keyId);
      const { positive, negative } = remainders.get(keyId) ?? NO_MASS;
      const implicit = {
        positive: logged.implicit.positive.plus(positive.mass, positive.clockMs, policy),
        negative: logged.implicit.negative.plus(negative.mass, negative.clockMs, policy),
      };
      return [keyId, { ...logged, implicit, bare: (states.get(keyId) ?? BLANK_STATE).bare }];
    }),
  );
}
