import { existsSync, realpathSync, rmSync } from 'node:fs';
import type Sqlite from 'better-sqlite3';
import { busy, driverError } from '../../sql/errors';
import { sqliteAddon } from './addon';

// Rewriting a large file can take longer than writers wait for a lock. So an erase or a migration holds a lock
// on an empty file beside it, and they wait on while it does. The system drops that lock if it is killed.

const markerOf = (path: string) => `${realpathSync(path)}-erasing`;

export function isBeingRewritten(path: string): boolean {
  if (!existsSync(markerOf(path))) return false;
  let marker: Sqlite.Database | undefined;
  try {
    marker = new (sqliteAddon())(markerOf(path), { readonly: true, timeout: 0 });
    marker.pragma('schema_version');
    return false;
  } catch (error) {
    return driverError(error).code === 'SQLITE_BUSY';
  } finally {
    marker?.close();
  }
}

/** Holds the marker's lock until the function that it gives is called. */
export function markRewrite(path: string): () => void {
  const marker = new (sqliteAddon())(markerOf(path), { timeout: 0 });
  try {
    marker.exec('pragma journal_mode = memory; begin exclusive');
  } catch (error) {
    marker.close();
    throw error;
  }
  return () => {
    marker.close();
    rmSync(marker.name, { force: true });
  };
}

/** The lock is released between tries, so that two erases cannot block each other. */
const marked = (step: (db: Sqlite.Database) => void) => (db: Sqlite.Database) => {
  const unmark = markRewrite(db.name);
  try {
    step(db);
  } finally {
    unmark();
  }
};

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
  await run(marked(rewriteFile));
  await run(marked(emptyWal));
}
