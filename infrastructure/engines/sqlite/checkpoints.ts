import { performance } from 'node:perf_hooks';
import type Sqlite from 'better-sqlite3';

/** Ten times SQLite's default, so that a page that changes often is copied less often. */
const CHECKPOINT_BYTES = 40 * 1024 * 1024;
/** Here SQLite makes a checkpoint itself. A log that a long reader has made grow is cut back to this. */
const MAX_LOG_BYTES = 1.5 * CHECKPOINT_BYTES;
const MS_BETWEEN_LOOKS = 10;

/**
 * A checkpoint copies the write-ahead log into the file, and takes longer than any commit. SQLite
 * would do it at the end of one, and so block the event loop for the time of both.
 */
export class Checkpoints {
  private readonly duePages: number;
  private nextLookMs = 0;

  constructor(private readonly db: Sqlite.Database) {
    const pageBytes = db.pragma('page_size', { simple: true }) as number;
    this.duePages = CHECKPOINT_BYTES / pageBytes;
    db.pragma(`wal_autocheckpoint = ${MAX_LOG_BYTES / pageBytes}`);
    db.pragma(`journal_size_limit = ${MAX_LOG_BYTES}`);
    // Before 3.51, asking how long the log is makes a checkpoint, and each is a chance for that
    // version's corruption bug. There, SQLite is left to make its own.
    const version = db.prepare<[], string>('select sqlite_version()').pluck().get()!;
    if (Number(version.split('.')[1]) < 51) this.nextLookMs = Infinity;
  }

  /** Gives true if it made a checkpoint. */
  makeIfDue(): boolean {
    if (performance.now() < this.nextLookMs) return false;
    this.nextLookMs = performance.now() + MS_BETWEEN_LOOKS;
    try {
      const [wal] = this.db.pragma('wal_checkpoint(noop)') as Record<string, number>[];
      if (wal!.log! < this.duePages || wal!.checkpointed === wal!.log) return false;
      this.db.pragma('wal_checkpoint(passive)');
      return true;
    } catch {
      // The pages stay safe in the log, so this is no reason to fail a write.
      return false;
    }
  }
}
