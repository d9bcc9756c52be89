import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { performance } from 'node:perf_hooks';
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
import { driverError } from '../../sql/errors';
import { Mutex } from '../../sql/mutex';
import { Checkpoints } from './checkpoints';
import { openFile, type OpenFile } from './open-file';
import { runnerFor, type Runner } from './runners';
import { isBeingRewritten, markRewrite, scrub } from './scrub';
import { nextTurn, sleep } from '../../sql/timers';

export const IN_MEMORY = ':memory:';

// A deferred BEGIN would read first and then fail to get the lock, with no way to wait for it.
const BEGIN_WRITE = plainSql('begin immediate');
const BEGIN_SNAPSHOT = plainSql('begin');
const COMMIT = plainSql('commit');
const ROLLBACK = plainSql('rollback');

const REWRITING = Symbol('An erase or a migration is rewriting the file');
const REWRITE_POLL_MS = 5;
const MAX_REWRITE_MS = 10 * 60_000;
/** Time for every waiting writer to get its turn after a rewrite. */
const GRACE_MS = 2000;

class SqliteConnection implements Connection {
  private readonly runners = new Map<string, Runner>();
  private checkpoints: Checkpoints | undefined;

  readonly db: Sqlite.Database;

  constructor(readonly file: OpenFile) {
    this.db = file.db;
  }

  run(sql: BoundSql): object[] {
    let runner = this.runners.get(sql.text);
    if (!runner) this.runners.set(sql.text, (runner = runnerFor(this.db, sql)));
    return runner(sql.runs);
  }

  /** These are stored in the file, so they wait for the first write. */
  prepareToWrite(): Checkpoints {
    if (this.checkpoints) return this.checkpoints;
    // A commit writes whole pages for the few bytes that it changes. Only a new file takes the size.
    this.db.pragma('page_size = 1024');
    this.db.pragma('journal_mode = wal');
    return (this.checkpoints = new Checkpoints(this.db));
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
  private readonly mutex = new Mutex();
  private readonly path: string;
  private held: SqliteConnection | undefined;
  private rewritingAtMs = -Infinity;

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

  async transact<T>(
    mode: Mode,
    _: number,
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    const startMs = performance.now();
    for (; ; await sleep(REWRITE_POLL_MS)) {
      const result = await this.mutex.run(() => this.attempt(mode, work, startMs));
      if (result !== REWRITING) return result;
    }
  }

  async scrub(retried: (step: () => Promise<void>) => Promise<void>): Promise<void> {
    if (this.path === IN_MEMORY) return;
    await scrub((step) => retried(() => this.mutex.run(() => step(this.connection().db))));
  }

  close(): Promise<void> {
    return this.mutex.run(() => void this.held?.db.close());
  }

  private async attempt<T>(
    mode: Mode,
    work: (connection: Connection) => Promise<T>,
    startMs: number,
  ) {
    const connection = this.connection();
    if (mode === 'read') return work(connection);
    if (isWriting(mode) && connection.prepareToWrite().makeIfDue()) await nextTurn();
    try {
      connection.run(isWriting(mode) ? BEGIN_WRITE : BEGIN_SNAPSHOT);
    } catch (error) {
      const isLocked = isWriting(mode) && driverError(error).code === 'SQLITE_BUSY';
      if (isLocked && this.outwaitsRewrite(startMs)) return REWRITING;
      throw error;
    }
    let unmark: (() => void) | undefined;
    try {
      if (mode === 'setUp' && this.path !== IN_MEMORY) unmark = markRewrite(this.path);
      const result = await work(connection);
      connection.run(COMMIT);
      return result;
    } catch (error) {
      connection.rollBack();
      throw error;
    } finally {
      unmark?.();
    }
  }

  private outwaitsRewrite(startMs: number): boolean {
    const nowMs = performance.now();
    if (isBeingRewritten(this.path)) this.rewritingAtMs = nowMs;
    return nowMs < Math.min(this.rewritingAtMs + GRACE_MS, startMs + MAX_REWRITE_MS);
  }

  private connection(): SqliteConnection {
    if (this.held?.file.isOutdated?.()) this.held.db.close();
    if (this.held?.db.open) return this.held;
    const create = this.options.create && !this.held;
    return (this.held = new SqliteConnection(openFile(this.path, { ...this.options, create })));
  }
}
