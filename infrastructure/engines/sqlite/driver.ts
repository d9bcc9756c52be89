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
import { Turns } from '../../sql/turns';
import { openFile } from './open-file';

export const IN_MEMORY = ':memory:';

// A deferred BEGIN would read first and then fail to get the lock, with no way to wait for it.
const BEGIN_WRITE = plainSql('begin immediate');
const BEGIN_SNAPSHOT = plainSql('begin');
const COMMIT = plainSql('commit');
const ROLLBACK = plainSql('rollback');

class SqliteConnection implements Connection {
  private readonly runners = new Map<string, (runs: BoundSql['runs']) => object[]>();
  private isReadyToWrite = false;

  constructor(readonly db: Sqlite.Database) {}

  run({ text, runs }: BoundSql): object[] {
    let runner = this.runners.get(text);
    if (!runner) this.runners.set(text, (runner = runnerOf(this.db.prepare(text))));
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

function runnerOf(statement: Sqlite.Statement<unknown[], unknown[]>) {
  if (!statement.reader) {
    return (runs: BoundSql['runs']) => {
      for (const parameters of runs) statement.run(...parameters);
      return [];
    };
  }
  // Naming the values here takes half as long as having the driver make the objects.
  const names = statement
    .raw()
    .columns()
    .map(({ name }) => name);
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  return (runs: BoundSql['runs']) => {
    const rows: object[] = [];
    for (const parameters of runs) {
      for (const values of statement.all(...parameters)) {
        const row: Record<string, unknown> = { ...blank };
        for (let index = 0; index < names.length; index++) row[names[index]!] = values[index];
        rows.push(row);
      }
    }
    return rows;
  };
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

  scrub(): Promise<boolean> {
    return this.turns.take(
      () => this.connection().db.pragma('wal_checkpoint(truncate)', { simple: true }) === 0,
    );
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
