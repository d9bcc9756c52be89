import type { ReadAccess } from '../../domain/ports/read-access';
import type { SqlAccess } from '../../domain/ports/sql-access';
import { HostTransactionConnection } from '../engines/host/connections';
import type { HostKysely } from '../engines/host/host-kysely';
import { IN_HOST_TRANSACTION, SAVEPOINT } from '../sql/frames';
import { Transactions } from '../sql/transactions';
import { ManualTransactionAccess } from './manual-transaction';
import { readAccess } from './reads';
import { UnitRunner } from './unit-runner';

/** Units as savepoints in the host's transaction, one at a time so that they do not interleave. */
export function hostTransactionAccess(
  transaction: HostKysely,
  { builder, lockTimeoutMs }: Transactions,
): { access: SqlAccess; reads: ReadAccess } {
  const source = new HostTransactionConnection(transaction, builder.engine);
  const transactions = new Transactions(source, builder, lockTimeoutMs);
  return {
    access: new ManualTransactionAccess(new UnitRunner(transactions, SAVEPOINT)),
    reads: readAccess(transactions, IN_HOST_TRANSACTION),
  };
}
