import { accessSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import type { Durability } from '../../sql/driver';
import { driverError } from '../../sql/errors';
import { sqliteAddon } from './addon';

/** Enough for about 300,000 keys, so that a busy one is not read from the file again and again. */
const CACHE_KIB = 48 * 1024;

/** Sets only what lasts as long as the connection, so that reading leaves the file as it is. */
export function openFile(
  path: string,
  { durability, create }: { durability: Durability; create: boolean },
): Sqlite.Database {
  // With no timeout the driver never sleeps. Callers wait for a lock off the event loop.
  const db = new (sqliteAddon())(path, { timeout: 0, fileMustExist: !create });
  try {
    db.pragma(`synchronous = ${durability}`);
    // Without it, macOS leaves a synced write in the drive's cache.
    db.pragma(`fullfsync = ${durability === 'full'}`);
    db.pragma('secure_delete = on');
    db.pragma(`cache_size = -${CACHE_KIB}`);
    return db;
  } catch (error) {
    db.close();
    if (isSealedBackup(path, error)) return openCopyOf(path);
    throw error;
  }
}

/** SQLite reads a file in WAL mode only if it can make side files beside it. */
function isSealedBackup(path: string, error: unknown): boolean {
  if (!/^SQLITE_(READONLY|CANTOPEN)/.test(driverError(error).code)) return false;
  // Without a WAL the file is whole, and no connection has a lock that copying it could drop.
  if (existsSync(`${path}-wal`)) return false;
  try {
    accessSync(dirname(path), constants.W_OK);
    return false;
  } catch {
    return true;
  }
}

/** The copy is unlinked once it is open, so that not even a crash leaves it behind. */
function openCopyOf(path: string): Sqlite.Database {
  const folder = mkdtempSync(join(tmpdir(), 'foldgate-'));
  try {
    const copy = join(folder, 'backup.db');
    copyFileSync(path, copy);
    const db = new (sqliteAddon())(copy, { readonly: true });
    db.pragma('schema_version');
    return db;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
