import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import { FoldGateError } from '../../../domain/fold-gate-error';
import type { Connection, ConnectionSource, Durability, Input, Row } from '../../sql/connection';
import { Turns } from '../../sql/turns';
import { explain } from './errors';

export const IN_MEMORY = ':memory:';

/** Above the default, so that a page that changes often is copied out of the WAL less often. */
const CHECKPOINT_PAGES = 10_000;

class SqliteConnection implements Connection {
  private readonly statements = new Map<string, Sqlite.Statement<unknown[], Row>>();

  constructor(
    readonly db: Sqlite.Database,
    readonly durability: Durability,
  ) {}

  query(sql: string, parameters: Input = []): Row[] {
    const statement = this.prepare(sql);
    if (statement.reader) return statement.all(...parameters);
    statement.run(...parameters);
    return [];
  }

  queryEach(sql: string, inputs: readonly Input[]): (Row | undefined)[] {
    const statement = this.prepare(sql);
    return statement.reader
      ? inputs.map((input) => statement.get(...input))
      : inputs.map((input) => [statement.run(...input).lastInsertRowid]);
  }

  discard(): void {
    // Closing an in-memory database would lose it, so that is only for one stuck in a transaction.
    if (!this.db.memory || this.db.inTransaction) this.db.close();
  }

  private prepare(sql: string) {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.db.prepare<unknown[], Row>(sql);
      if (statement.reader) statement.raw();
      this.statements.set(sql, statement);
    }
    return statement;
  }
}

/** One held connection. Reads take turns with units, so they never see uncommitted rows. */
export class SqliteConnections implements ConnectionSource {
  private readonly turns = new Turns();
  private readonly path: string;
  private connection: SqliteConnection | undefined;

  constructor(
    path: string,
    private readonly options: { durability: Durability; create: boolean },
  ) {
    // Resolved now, so that reopening finds the same file after a change of directory.
    this.path = path === IN_MEMORY ? path : resolve(path);
    if (!options.create && !existsSync(this.path)) {
      throw new FoldGateError(
        'SCHEMA_MISMATCH',
        `There is no database at ${JSON.stringify(path)}. Check the path, or create it with \`foldgate migrate\`.`,
        { schemaVersion: 0 },
      );
    }
  }

  lend<T>(borrower: (connection: Connection) => Promise<T>): Promise<T> {
    return this.turns.take(() =>
      borrower(this.connection?.db.open ? this.connection : this.open()),
    );
  }

  close(): Promise<void> {
    return this.turns.take(() => void this.connection?.db.close());
  }

  private open(): SqliteConnection {
    const { durability, create } = this.options;
    let db: Sqlite.Database | undefined;
    try {
      // With no timeout the driver never sleeps; `Transactions` waits, off the event loop.
      db = new Sqlite(this.path, { timeout: 0, fileMustExist: !create || !!this.connection });
      db.pragma(`synchronous = ${durability}`);
      db.pragma('secure_delete = on');
      db.pragma(`wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
      return (this.connection = new SqliteConnection(db, durability));
    } catch (error) {
      db?.close();
      throw explain(error);
    }
  }
}
