import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Policy } from '../../domain/gate/policy';
import type { ReadAccess, Readers } from '../../domain/ports/read-access';
import { knownCues, type KnownCues } from '../repositories/known-cues';
import { repositoriesOf } from '../repositories/repositories';
import type { Mode } from '../sql/driver';
import type { Transactions } from '../sql/transactions';
import { sharedReads } from './shared-reads';
import { knownTrust, trustReader, type KnownTrust } from './known-trust';

/** SQLite answers without yielding, so a loop of awaited reads would starve the host's other work. */
const READS_PER_TURN = 64;

/** What a gate remembers between rankings. A host's transactions share it. */
export interface Caches {
  readonly trusts: KnownTrust;
  readonly cues: KnownCues;
}

export const newCaches = (): Caches => ({ trusts: knownTrust(), cues: knownCues() });

export function readAccess(transactions: Transactions, { trusts, cues }: Caches): ReadAccess {
  let reads = 0;
  const inMode =
    (mode: Mode) =>
    async <T>(work: (readers: Readers) => Promise<T>) => {
      if (++reads % READS_PER_TURN === 0) await nextTurn();
      return await transactions.run(mode, (session) => work(repositoriesOf(session, cues)));
    };
  const [read, snapshot, known] = [inMode('read'), inMode('snapshot'), transactions.knownPolicy];
  const policy = async (readers?: Readers): Promise<Policy> => {
    if (known.isFresh) return known.latest;
    return readers ? (await readers.settings.get()).policy : read(policy);
  };
  const access = { read, readShared: sharedReads(read), snapshot, policy, pause: () => nextTurn() };
  return { ...access, trust: trustReader(access, trusts) };
}
