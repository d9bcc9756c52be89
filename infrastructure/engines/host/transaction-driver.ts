import { FoldGateError } from '../../../domain/fold-gate-error';
import {
  isWriting,
  plainSql,
  type BoundSql,
  type Connection,
  type Driver,
  type Mode,
} from '../../sql/driver';
import type { Engine } from '../../sql/engine';
import { Mutex } from '../../sql/mutex';

const SAVEPOINT = plainSql('savepoint foldgate');
const RELEASE = plainSql('release savepoint foldgate');
const ROLL_BACK = plainSql('rollback to savepoint foldgate');

/** Works inside a transaction that the host began and will end. Each write is a savepoint. */
export class HostTransactionDriver implements Driver {
  readonly ownsTransactions = false;
  private readonly mutex = new Mutex();
  private hasEnded = false;

  constructor(
    private readonly connection: Connection,
    private readonly engine: Engine,
  ) {}

  transact<T>(mode: Mode, _: number, work: (connection: Connection) => Promise<T>): Promise<T> {
    const { connection } = this;
    return this.mutex.run(async () => {
      if (this.hasEnded && this.engine.host.savepointBeginsTransaction) {
        throw new FoldGateError(
          'STORAGE',
          'An earlier failure has ended this transaction. Roll it back, and begin again.',
        );
      }
      if (!isWriting(mode)) return work(connection);
      const { beforeWrite, afterWrite } = this.engine.host;
      const [before, after] = mode === 'write' ? [beforeWrite, afterWrite] : [[], []];
      const runAll = (statements: BoundSql[]) =>
        Promise.all(statements.map(async (sql) => connection.run(sql)));

      const saved = runAll([SAVEPOINT]);
      const begun = Promise.all([saved, runAll(before)]);
      let result: T;
      try {
        if (!connection.isPipelined) await begun;
        begun.catch(() => {});
        result = await work(connection);
        await begun;
      } catch (error) {
        // Rolling back to a savepoint that was never made would end the host's transaction.
        await saved.then(() => runAll([ROLL_BACK, RELEASE])).catch(() => (this.hasEnded = true));
        throw error;
      }
      await runAll([...after, RELEASE]);
      return result;
    });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
