import { performance } from 'node:perf_hooks';
import type Sqlite from 'better-sqlite3';

/** Above SQLite's default, so that a page that changes often is copied less often. */
export const CHECKPOINT_PAGES = 10_000;
const MIN_MS_BETWEEN_LOOKS = 10;
const MAX_PART_SPENT_LOOKING = 0.05;

/**
 * A checkpoint copies the write-ahead log into the file, and takes longer than any commit. SQLite
 * would do it at the end of one, and so block the event loop for the time of both.
 */
export class Checkpoints {
  private nextLookMs = 0;

  constructor(private readonly db: Sqlite.Database) {}

  /** Whether it made one. */
  makeIfDue(): boolean {
    if (performance.now() < this.nextLookMs) return false;
    try {
      if (!this.isDue()) return false;
      this.db.pragma('wal_checkpoint(passive)');
      return true;
    } catch {
      // The pages stay safe in the log, so this is no reason to fail a write.
      return false;
    }
  }

  private isDue(): boolean {
    const startMs = performance.now();
    const [wal] = this.db.pragma('wal_checkpoint(noop)') as Record<string, number>[];
    // Before version 3.51, SQLite answers this by making a checkpoint, so a slow look is not soon repeated.
    const lookMs = performance.now() - startMs;
    this.nextLookMs = startMs + MIN_MS_BETWEEN_LOOKS + lookMs / MAX_PART_SPENT_LOOKING;
    return wal!.log! >= CHECKPOINT_PAGES && wal!.checkpointed! < wal!.log!;
  }
}
