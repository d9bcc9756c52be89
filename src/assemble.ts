import type { GateOutcome } from '../domain/gate/gate-outcome';
import type { Clock } from '../domain/ports/clock';
import type { SqlAccess } from '../domain/ports/sql-access';
import { ManualTransactionAccess } from '../infrastructure/access/manual-transaction';
import { readAccess } from '../infrastructure/access/reads';
import { copy } from '../infrastructure/database/copy';
import type { Database } from '../infrastructure/database/database';
import { isKysely } from '../infrastructure/engines/host/host-kysely';
import { onHost } from '../infrastructure/engines/location';
import type { Transactions } from '../infrastructure/sql/transactions';
import type { Context } from './api/context';
import { exporting } from './api/exporting';
import { ranking } from './api/ranking';
import { reading } from './api/reading';
import { recording } from './api/recording';
import { serving } from './api/serving';
import { transfer } from './api/transfer';
import { upkeep } from './api/upkeep';
import { workLists } from './api/work-lists';
import { Writer } from './api/writer';
import type { Feedback, FoldGate } from './fold-gate';
import { invalid } from './input/parse';
import { checkedClock } from './input/time';
import { Lifecycle } from './lifecycle';

interface Parts {
  database: Database;
  access: SqlAccess;
  clock: Clock;
  onOutcomes?: (outcomes: readonly GateOutcome[]) => void;
}

export function assembleFoldGate({ database, access, clock, onOutcomes }: Parts): FoldGate {
  const { transactions } = database;
  const { compiler, lockTimeoutMs, knownPolicy } = transactions;
  const lifecycle = new Lifecycle(async () => {
    await access.close?.();
    await database.close();
  });

  const contextOf = (
    transactions: Transactions,
    access: SqlAccess,
    observer?: Parts['onOutcomes'],
  ): Context => ({
    access,
    reads: readAccess(transactions),
    clock: checkedClock(clock),
    writer: new Writer(access, observer),
  });
  const feedbackOf = (context: Context): Feedback =>
    lifecycle.trackAll({
      ...recording(context),
      ...reading(context),
      ...ranking(context),
      ...serving(context),
      ...workLists(context),
    });

  const context = contextOf(transactions, access, onOutcomes);
  const byTransaction = new WeakMap<object, Feedback>();

  return {
    get policy() {
      return knownPolicy.latest;
    },
    ...feedbackOf(context),
    ...lifecycle.trackAll(upkeep(context, () => database.scrub())),
    ...lifecycle.trackAll(
      transfer(context, lifecycle, (destination, report) => copy(database, destination, report)),
    ),
    ...exporting(context, lifecycle),

    within(transaction) {
      if (!isKysely(transaction) || !transaction.isTransaction) {
        throw invalid(
          ['transaction'],
          'must be a Kysely transaction, as in db.transaction().execute((trx) => gate.within(trx)...)',
        );
      }
      // One for each transaction, so that concurrent calls in it take turns.
      let feedback = byTransaction.get(transaction);
      if (!feedback) {
        const inside = onHost(transaction, compiler, lockTimeoutMs, knownPolicy);
        feedback = feedbackOf(contextOf(inside, new ManualTransactionAccess(inside)));
        byTransaction.set(transaction, feedback);
      }
      return feedback;
    },

    close: () => lifecycle.close(),
    [Symbol.asyncDispose]: () => lifecycle.close(),
  };
}
