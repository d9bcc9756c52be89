import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ReadAccess, Readers } from '../../domain/ports/read-access';
import { KnownCues } from '../repositories/known-cues';
import { repositoriesOf } from '../repositories/repositories';
import type { Mode } from '../sql/driver';
import type { Transactions } from '../sql/transactions';
import { trustReader, type KnownTrust } from './known-trust';

/** SQLite answers without yielding, so a loop of awaited reads would starve the host's other work. */
const READS_PER_TURN = 64;

export function readAccess(transactions: Transactions, trusts: KnownTrust): ReadAccess {
  let reads = 0;
  // What is read in a host's transaction may yet be rolled back.
  const cues = transactions.driver.ownsTransactions ? new KnownCues() : undefined;
  const inMode =
    (mode: Mode) =>
    async <T>(work: (readers: Readers) => Promise<T>) => {
      if (++reads % READS_PER_TURN === 0) await nextTurn();
      return await transactions.run(mode, (session) => work(repositoriesOf(session, cues)));
    };
  const [read, snapshot, known] = [inMode('read'), inMode('snapshot'), transactions.knownPolicy];
  const policy = async () =>
    known.isFresh ? known.latest : (await read(({ settings }) => settings.get())).policy;
  const access = { read, snapshot, policy, pause: () => nextTurn() };
  return { ...access, trust: trustReader(access, trusts) };
}
