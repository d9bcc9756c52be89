import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { FoldGateError } from '../../../domain/fold-gate-error';
import {
  isWriting,
  plainSql,
  type BoundSql,
  type Connection,
  type Driver,
  type Durability,
  type Mode,
} from '../../sql/driver';
import { busy } from '../../sql/errors';
import { Turns } from '../../sql/turns';
import { openFile } from './open-file';
import { runnerFor, type Runner } from './runners';

export const IN_MEMORY = ':memory:';

// A deferred BEGIN would read first and then fail to get the lock, with no way to wait for it.
const BEGIN_WRITE = plainSql('begin immediate');
const BEGIN_SNAPSHOT = plainSql('begin');
const COMMIT = plainSql('commit');
const ROLLBACK = plainSql('rollback');

class SqliteConnection implements Connection {
  private readonly runners = new Map<string, Runner>();
  private isReadyToWrite = false;

  constructor(readonly db: Sqlite.Database) {}

  run({ text, runs }: BoundSql): object[] {
    let runner = this.runners.get(text);
    if (!runner) this.runners.set(text, (runner = runnerFor(this.db, text)));
    return runner(runs);
  }

  /** These are stored in the file, so they wait for the first write. */
  prepareToWrite(): void {
    if (this.isReadyToWrite) return;
    // A commit writes whole pages for the few bytes that it changes. Only a new file takes the size.
    this.db.pragma('page_size = 1024');
    this.db.pragma('journal_mode = wal');
    this.isReadyToWrite = true;
  }

  rollBack(): void {
    try {
      if (this.db.inTransaction) this.run(ROLLBACK);
    } catch {
      this.db.close();
    }
  }
}

/** One held connection. Reads take turns with units, so they never see uncommitted rows. */
export class SqliteDriver implements Driver {
  readonly ownsTransactions = true;
  private readonly turns = new Turns();
  private readonly path: string;
  private held: SqliteConnection | undefined;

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

  transact<T>(mode: Mode, _: number, work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.turns.take(async () => {
      const connection = this.connection();
      if (mode === 'read') return work(connection);
      if (isWriting(mode)) connection.prepareToWrite();
      connection.run(isWriting(mode) ? BEGIN_WRITE : BEGIN_SNAPSHOT);
      try {
        const result = await work(connection);
        connection.run(COMMIT);
        return result;
      } catch (error) {
        connection.rollBack();
        throw error;
      }
    });
  }

  scrubSteps() {
    if (this.path === IN_MEMORY) return [];
    // Overwriting a deleted row is not enough: moving it between pages has left copies behind.
    const rewriteFile = () => this.connection().db.exec('vacuum');
    const emptyWal = () => {
      if (this.connection().db.pragma('wal_checkpoint(truncate)', { simple: true }) !== 0)
        throw busy('its write-ahead log is in use');
    };
    return [rewriteFile, emptyWal].map((step: () => unknown) => () => this.turns.take(step));
  }

  close(): Promise<void> {
    return this.turns.take(() => void this.held?.db.close());
  }

  private connection(): SqliteConnection {
    if (this.held?.db.open) return this.held;
    const create = this.options.create && !this.held;
    return (this.held = new SqliteConnection(openFile(this.path, { ...this.options, create })));
  }
}
