import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ReadAccess, Readers } from '../../domain/ports/read-access';
import { repositoriesOf } from '../repositories/repositories';
import { AUTOCOMMIT, SNAPSHOT, type Frame } from '../sql/frames';
import type { Transactions } from '../sql/transactions';

/** `onlyFrame` is for a connection that is already inside a transaction. */
export function readAccess(transactions: Transactions, onlyFrame?: Frame): ReadAccess {
  const inFrame =
    (frame: Frame) =>
    <T>(work: (readers: Readers) => Promise<T>) =>
      transactions.run(onlyFrame ?? frame, (session) => work(repositoriesOf(session)));
  return { read: inFrame(AUTOCOMMIT), snapshot: inFrame(SNAPSHOT), pause: () => nextTurn() };
}
