import type { ReadAccess } from '../../domain/ports/read-access';
import { recallCache, type RecallCache } from '../repositories/recall-cache';
import { pinCache, type PinCache } from '../repositories/recall-profile';
import { repositoriesOf } from '../repositories/repositories';
import { Settings } from '../repositories/settings';
import type { Mode } from '../sql/driver';
import type { Session } from '../sql/session';
import type { Transactions } from '../sql/transactions';
import { batchedRecall } from './recall-batch';
import { trustCache, trustReader, type TrustCache } from './trust-cache';
import { nextTurn } from '../sql/timers';

/**
 * SQLite answers without yielding, so a loop of awaited reads would starve the host's other work.
 * Each ranking of a batch counts as a read.
 */
const READS_PER_TURN = 16;

/** What a gate remembers between rankings. A host's transactions share it. */
export interface Caches {
  readonly trusts: TrustCache;
  readonly keys: RecallCache;
  readonly pins: PinCache;
}

export const newCaches = (bytesForKeys?: number): Caches => ({
  trusts: trustCache(),
  keys: recallCache(bytesForKeys),
  pins: pinCache(),
});

export function readAccess(transactions: Transactions, caches: Caches): ReadAccess {
  let reads = 0;
  async function run<T>(mode: Mode, work: (session: Session) => Promise<T>, count = 1) {
    reads += count;
    if (reads >= READS_PER_TURN) {
      reads = 0;
      await transactions.turns.take();
    }
    return transactions.run(mode, work);
  }
  const known = transactions.knownPolicy;
  const policyOf = async (session: Session) =>
    known.isFresh ? known.latest : (await new Settings(session).get()).policy;

  const access: Omit<ReadAccess, 'trust'> = {
    read: (work) => run('read', (session) => work(repositoriesOf(session))),
    snapshot: (work) => run('snapshot', (session) => work(repositoriesOf(session))),
    recall: batchedRecall(
      (work, count) => run('read', work, count),
      policyOf,
      caches,
      transactions.turns,
    ),
    policy: async () => (known.isFresh ? known.latest : run('read', policyOf)),
    pause: () => nextTurn(),
  };
  return { ...access, trust: trustReader(access, caches.trusts) };
}
