import { FoldGateError } from '../../../domain/fold-gate-error';
import { isWriting, plainSql, type Connection, type Driver, type Mode } from '../../sql/driver';
import type { Engine } from '../../sql/engine';
import { Turns } from '../../sql/turns';

const SAVEPOINT = plainSql('savepoint foldgate');
const RELEASE = plainSql('release savepoint foldgate');
const ROLL_BACK = plainSql('rollback to savepoint foldgate');

/** Works inside a transaction that the host began and will end. Each write is a savepoint. */
export class HostTransactionDriver implements Driver {
  readonly ownsTransactions = false;
  private readonly turns = new Turns();
  private hasEnded = false;

  constructor(
    private readonly connection: Connection,
    private readonly engine: Engine,
  ) {}

  transact<T>(mode: Mode, _: number, work: (connection: Connection) => Promise<T>): Promise<T> {
    const { connection } = this;
    return this.turns.take(async () => {
      if (this.hasEnded && this.engine.host.savepointBeginsTransaction) {
        throw new FoldGateError(
          'STORAGE',
          'An earlier failure has ended this transaction. Roll it back, and begin again.',
        );
      }
      if (!isWriting(mode)) return work(connection);
      await connection.run(SAVEPOINT);
      try {
        if (mode === 'write') await this.engine.host.beginSavepoint(connection);
        const result = await work(connection);
        await connection.run(RELEASE);
        return result;
      } catch (error) {
        await Promise.all([connection.run(ROLL_BACK), connection.run(RELEASE)]).catch(
          () => (this.hasEnded = true),
        );
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
