import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ReadAccess, Readers } from '../../domain/ports/read-access';
import { repositoriesOf } from '../repositories/repositories';
import { AUTOCOMMIT, SNAPSHOT, type Frame } from '../sql/frames';
import type { Transactions } from '../sql/transactions';

/** SQLite answers without yielding, so a loop of awaited reads would starve the host's other work. */
const READS_PER_TURN = 64;

/** `onlyFrame` is for a connection that is already inside a transaction. */
export function readAccess(transactions: Transactions, onlyFrame?: Frame): ReadAccess {
  let reads = 0;
  const inFrame =
    (frame: Frame) =>
    async <T>(work: (readers: Readers) => Promise<T>) => {
      if (++reads % READS_PER_TURN === 0) await nextTurn();
      return await transactions.run(onlyFrame ?? frame, (session) => work(repositoriesOf(session)));
    };
  return { read: inFrame(AUTOCOMMIT), snapshot: inFrame(SNAPSHOT), pause: () => nextTurn() };
}
