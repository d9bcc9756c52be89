import type { GateOutcome } from '../domain/gate/gate-outcome';
import type { Clock } from '../domain/ports/clock';
import type { ReadAccess } from '../domain/ports/read-access';
import type { SqlAccess } from '../domain/ports/sql-access';
import { hostTransactionAccess } from '../infrastructure/access/host-transaction';
import { readAccess } from '../infrastructure/access/reads';
import { copy } from '../infrastructure/database/copy';
import type { Database } from '../infrastructure/database/database';
import type { Context } from './api/context';
import { ranking } from './api/ranking';
import { reading } from './api/reading';
import { recording } from './api/recording';
import { scoring } from './api/scoring';
import { exportEvents, transfer } from './api/transfer';
import { upkeep } from './api/upkeep';
import { Writer } from './api/writer';
import type { Feedback, FoldGate } from './fold-gate';
import { isKysely } from './input/options';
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
  const { policy, transactions } = database;
  const lifecycle = new Lifecycle(async () => {
    await access.close?.();
    await database.close();
  });

  const contextOf = (
    ports: { access: SqlAccess; reads: ReadAccess },
    observer?: Parts['onOutcomes'],
  ): Context => ({
    ...ports,
    policy,
    clock: checkedClock(clock),
    writer: new Writer(ports.access, policy, observer),
  });
  const feedbackOf = (context: Context): Feedback =>
    lifecycle.trackAll({
      ...recording(context),
      ...reading(context),
      ...ranking(context),
      ...scoring(context),
    });

  const context = contextOf({ access, reads: readAccess(transactions) }, onOutcomes);
  const byTransaction = new WeakMap<object, Feedback>();

  return {
    policy,
    ...feedbackOf(context),
    ...lifecycle.trackAll(upkeep(context, () => database.scrub())),
    ...lifecycle.trackAll(
      transfer(context, (destination, report) => copy(database, destination, report)),
    ),
    exportEvents: exportEvents(context, (nextPage) => lifecycle.track(nextPage)),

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
        feedback = feedbackOf(contextOf(hostTransactionAccess(transaction, transactions)));
        byTransaction.set(transaction, feedback);
      }
      return feedback;
    },

    close: () => lifecycle.close(),
    [Symbol.asyncDispose]: () => lifecycle.close(),
  };
}
