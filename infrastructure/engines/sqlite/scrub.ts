import type Sqlite from 'better-sqlite3';
import { plainSql, type BoundSql } from '../../sql/driver';
import { busy } from '../../sql/errors';
import type { Tables } from '../../sql/tables';

// Rewriting a large file can take longer than writers wait for a lock. So it is announced in the
// file itself, and they wait on for as long as that says.

const MAX_REWRITE_MS = 10 * 60_000;
/** Time for every waiting writer to get its turn afterwards. */
const GRACE_MS = 2000;

const announce = (forMs: number) => (db: Sqlite.Database) =>
  void db.prepare('update foldgate_settings set rewriting_until_ms = ?').run(Date.now() + forMs);

const SELECT_END = plainSql('select rewriting_until_ms from foldgate_settings');

export function isBeingRewritten(connection: { run(sql: BoundSql): object[] }): boolean {
  const [settings] = connection.run(SELECT_END) as Tables['foldgate_settings'][];
  return Date.now() < settings!.rewriting_until_ms;
}

/** Overwriting a deleted row is not enough: moving it between pages has left copies behind. */
function rewriteFile(db: Sqlite.Database): void {
  db.exec('vacuum');
}

function emptyWal(db: Sqlite.Database): void {
  if (db.pragma('wal_checkpoint(truncate)', { simple: true }) !== 0)
    throw busy('its write-ahead log is in use');
}

/** Clears deleted content out of the file and its write-ahead log. */
export async function scrub(run: (step: (db: Sqlite.Database) => void) => Promise<void>) {
  await run(announce(MAX_REWRITE_MS));
  try {
    await run(rewriteFile);
    await run(emptyWal);
  } finally {
    // If this fails too, the announcement runs out by itself.
    await run(announce(GRACE_MS)).catch(() => {});
  }
}
