import { clearTimeout, setTimeout } from 'node:timers';
import { CompiledQuery } from 'kysely';
import { FoldGateError } from '../../../domain/fold-gate-error';
import type { Connection, ConnectionSource, Input, Row } from '../../sql/connection';
import type { Engine } from '../../sql/engine';
import { Turns } from '../../sql/turns';
import { busy } from '../driver-errors';
import type { HostKysely } from './host-kysely';

class HostConnection implements Connection {
  isDiscarded = false;
  private pending: Promise<unknown> | undefined;

  constructor(
    private readonly db: HostKysely,
    private readonly engine: Engine,
  ) {}

  query(sql: string, parameters: Input = []): Promise<Row[]> {
    return this.inOrder(() => this.execute(sql, parameters));
  }

  queryEach(sql: string, inputs: readonly Input[]): Promise<(Row | undefined)[]> {
    return this.inOrder(() => this.engine.batch.queryEach(this.execute, sql, inputs));
  }

  discard(): void {
    this.isDiscarded = true;
  }

  private readonly execute = async (sql: string, parameters: Input): Promise<Row[]> => {
    const { rows, insertId } = await this.db.executeQuery(
      CompiledQuery.raw(sql, [...parameters]) as never,
    );
    // Text with several statements gives no rows at all.
    return insertId === undefined
      ? ((rows as object[] | undefined) ?? []).map(Object.values)
      : [[insertId]];
  };

  /** A statement sent behind one that fails, fails with it. */
  private async inOrder<T>(statement: () => Promise<T>): Promise<T> {
    const turn = this.pending ? this.pending.then(statement) : statement();
    this.pending = turn;
    try {
      return await turn;
    } finally {
      if (this.pending === turn) this.pending = undefined;
    }
  }
}

/** Borrows from the host's own Kysely instance. Its plugins would rename our columns, so they are off. */
export class HostConnections implements ConnectionSource {
  private readonly db: HostKysely;

  constructor(
    db: HostKysely,
    private readonly engine: Engine,
  ) {
    this.db = db.withoutPlugins();
  }

  lend<T>(borrower: (connection: Connection) => Promise<T>, waitMs: number): Promise<T> {
    return new Promise((resolve, reject) => {
      // A host that calls the gate while its own transaction holds the last connection would hang.
      let isLate = false;
      const timer = setTimeout(() => {
        isLate = true;
        reject(busy("the host's Kysely instance had no free connection"));
      }, waitMs);

      this.db
        .connection()
        .execute(async (db) => {
          clearTimeout(timer);
          if (isLate) return;
          const connection = new HostConnection(db, this.engine);
          await borrower(connection).then(resolve, reject);
          // We cannot close it, so the most we can do is not to hand it back inside a transaction.
          if (connection.isDiscarded) await connection.query('rollback');
        })
        .catch((error: unknown) => {
          clearTimeout(timer);
          reject(this.engine.explain(error));
        });
    });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}

/** The one connection of a transaction that the host began and will end. */
export class HostTransactionConnection implements ConnectionSource {
  private readonly turns = new Turns();
  private readonly connection: HostConnection;

  constructor(transaction: HostKysely, engine: Engine) {
    this.connection = new HostConnection(transaction.withoutPlugins(), engine);
  }

  lend<T>(borrower: (connection: Connection) => Promise<T>): Promise<T> {
    return this.turns.take(() => {
      if (!this.connection.isDiscarded) return borrower(this.connection);
      // On SQLite, a further savepoint would begin a transaction of its own, and commit it.
      throw new FoldGateError(
        'STORAGE',
        'An earlier failure has ended this transaction. Roll it back, and begin again.',
      );
    });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
