import type { Clock } from '../domain/ports/clock';
import type { SqlAccess } from '../domain/ports/sql-access';
import { Database } from '../infrastructure/database/database';
import type { FoldGate } from './fold-gate';
import { parseOptions } from './input/options';
import { harmless } from './observer';
import type { FoldGateOptions } from './options';
import { TOKENS } from './tokens';

const DATABASE = Symbol.for('foldgate.Database');

interface Resolver {
  getAsync<T>(token: symbol): Promise<T>;
}

/** The part of Inversify's module API that is used, so that any version of it fits. */
export interface Binder {
  bind<T>(
    this: void,
    token: symbol,
  ): {
    toDynamicValue(create: (resolver: Resolver) => T | Promise<T>): {
      inSingletonScope(): { onDeactivation(close: (value: T) => Promise<void>): unknown };
    };
  };
}

/** For `new ContainerModule(foldGateBindings(options))`. Unbinding `TOKENS.FoldGate` closes the gate. */
export function foldGateBindings(options: FoldGateOptions): (binder: Binder) => void {
  const { database, writerQueue, clock, observer: given } = parseOptions(options);
  const observer = harmless(given);

  // Most of the code is loaded with the first gate, so that requiring foldgate stays quick.
  return ({ bind }) => {
    const singleton = <T>(token: symbol, create: (resolver: Resolver) => T | Promise<T>) =>
      bind<T>(token).toDynamicValue(create).inSingletonScope();

    singleton(DATABASE, () => Database.open(database));
    singleton<Clock>(TOKENS.Clock, () => clock);

    singleton<SqlAccess>(TOKENS.SqlAccess, async (resolver) => {
      const { transactions } = await resolver.getAsync<Database>(DATABASE);
      const Adapter = writerQueue
        ? (await import('../infrastructure/access/writer-queue')).WriterQueueAccess
        : (await import('../infrastructure/access/manual-transaction')).ManualTransactionAccess;
      return new Adapter(transactions, observer.onBatch);
    });

    singleton<FoldGate>(TOKENS.FoldGate, async (resolver) =>
      (await import('./assemble')).assembleFoldGate({
        database: await resolver.getAsync<Database>(DATABASE),
        access: await resolver.getAsync<SqlAccess>(TOKENS.SqlAccess),
        clock: await resolver.getAsync<Clock>(TOKENS.Clock),
        observer,
      }),
    ).onDeactivation((gate) => gate.close());
  };
}
