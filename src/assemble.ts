import type { GateOutcome } from '../domain/gate/gate-outcome';
import type { Clock } from '../domain/ports/clock';
import type { SqlAccess } from '../domain/ports/sql-access';
import { ManualTransactionAccess } from '../infrastructure/access/manual-transaction';
import { newCaches, readAccess } from '../infrastructure/access/reads';
import type { Database } from '../infrastructure/database/database';
import { isHostTransaction, onHost } from '../infrastructure/engines/location';
import type { Transactions } from '../infrastructure/sql/transactions';
import { content } from './api/content';
import type { Context } from './api/context';
import { copying } from './api/copying';
import { editing } from './api/editing';
import { explaining } from './api/explaining';
import { exporting } from './api/exporting';
import { importing } from './api/importing';
import { ranking } from './api/ranking';
import { reading } from './api/reading';
import { recording } from './api/recording';
import { serving } from './api/serving';
import { FailSafe } from './api/fail-safe';
import { showing } from './api/showing';
import { upkeep } from './api/upkeep';
import { workLists } from './api/work-lists';
import { Writer } from './api/writer';
import type { Feedback, FoldGate } from './fold-gate';
import { invalid } from './input/parse';
import { checkedClock } from './input/time';
import { Lifecycle } from './lifecycle';
import type { harmless } from './observer';

interface Parts {
  database: Database;
  access: SqlAccess;
  clock: Clock;
  observer: ReturnType<typeof harmless>;
}

export function contextOf(
  transactions: Transactions,
  access: SqlAccess,
  clock: Clock,
  onOutcomes?: (outcomes: readonly GateOutcome[]) => void,
  caches = newCaches(),
): Context {
  const writer = new Writer(access, onOutcomes);
  return { access, reads: readAccess(transactions, caches), clock: checkedClock(clock), writer };
}

export function assembleFoldGate({ database, access, clock, observer }: Parts): FoldGate {
  const { transactions } = database;
  const lifecycle = new Lifecycle(async () => {
    await access.close?.();
    await database.close();
  });

  const feedbackOf = (context: Context, safety?: FailSafe): Feedback =>
    lifecycle.trackAll({
      ...showing(context, safety),
      ...recording(context),
      ...reading(context),
      ...explaining(context),
      ...ranking(context),
      ...serving(context),
      ...workLists(context),
    });

  const caches = newCaches();
  const context = contextOf(transactions, access, clock, observer.onOutcomes, caches);
  const byTransaction = new WeakMap<object, Feedback>();

  return {
    get policy() {
      return transactions.knownPolicy.latest;
    },
    ...feedbackOf(context, new FailSafe(transactions.knownPolicy, observer.onError)),
    ...lifecycle.trackAll(upkeep(context, () => database.scrub())),
    ...lifecycle.trackAll({
      ...importing(context, lifecycle),
      ...copying(database),
      ...content(context),
      ...editing(context),
    }),
    ...exporting(context, lifecycle),

    within(transaction) {
      if (!isHostTransaction(transaction, transactions.compiler)) {
        throw invalid(
          ['transaction'],
          'must be a Kysely transaction, as in db.transaction().execute((trx) => gate.within(trx)...), or on PostgreSQL a pg client inside a transaction',
        );
      }
      // One for each transaction, so that concurrent calls in it take turns.
      let feedback = byTransaction.get(transaction);
      if (!feedback) {
        const inside = onHost(transaction, transactions);
        const manual = new ManualTransactionAccess(inside);
        feedback = feedbackOf(contextOf(inside, manual, clock, undefined, caches));
        byTransaction.set(transaction, feedback);
      }
      return feedback;
    },

    close: () => lifecycle.close(),
    [Symbol.asyncDispose]: () => lifecycle.close(),
  };
}
