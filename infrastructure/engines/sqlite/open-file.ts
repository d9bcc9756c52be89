import {
  accessSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  mkdtempSync,
  openSync,
  readSync,
  realpathSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import type { Durability } from '../../sql/driver';
import { busy } from '../../sql/errors';
import { sqliteAddon } from './addon';

/** Enough for about 300,000 keys, so that a busy one is not read from the file again and again. */
const CACHE_KIB = 48 * 1024;

export interface OpenFile {
  readonly db: Sqlite.Database;
  /** Only where `db` is a copy: whether the original has changed since. */
  isOutdated?(): boolean;
}

/** Sets only what lasts as long as the connection, so that reading leaves the file as it is. */
export function openFile(
  path: string,
  { durability, create }: { durability: Durability; create: boolean },
): OpenFile {
  // SQLite keeps its side files beside the target of a symbolic link.
  if (existsSync(path) && needsCopy(realpathSync(path))) return openCopyOf(realpathSync(path));
  // With no timeout the driver never sleeps. Callers wait for a lock off the event loop.
  const db = new (sqliteAddon())(path, { timeout: 0, fileMustExist: !create });
  try {
    db.pragma(`synchronous = ${durability}`);
    // Without it, macOS leaves a synced write in the drive's cache.
    db.pragma(`fullfsync = ${durability === 'full'}`);
    db.pragma('secure_delete = on');
    db.pragma(`cache_size = -${CACHE_KIB}`);
    return { db };
  } catch (error) {
    db.close();
    throw error;
  }
}

/**
 * To read a file in WAL mode, SQLite makes side files beside it. A reader who cannot write the file
 * would leave them behind, and they would stop the next writer.
 */
function needsCopy(path: string): boolean {
  // Without this side file no connection has it open in WAL mode, so none has a lock that we could drop.
  if (existsSync(`${path}-shm`) || !statSync(path).isFile()) return false;
  return (
    !(may(constants.W_OK, path) && may(constants.W_OK, dirname(path))) &&
    may(constants.R_OK, path) &&
    isInWalMode(path)
  );
}

function may(access: number, path: string): boolean {
  try {
    accessSync(path, access);
    return true;
  } catch {
    return false;
  }
}

/** Byte 18 of the header is the file's write version, which is 2 for WAL. */
function isInWalMode(path: string): boolean {
  const [file, version] = [openSync(path, 'r'), Buffer.alloc(1)];
  readSync(file, version, { position: 18 });
  closeSync(file);
  return version[0] === 2;
}

/** A text that changes when a writer opens the file or writes to it, or when its mode changes. */
function versionOf(path: string): string {
  const stats = ['', '-wal', '-shm'].map((ending) =>
    statSync(path + ending, { bigint: true, throwIfNoEntry: false }),
  );
  return stats
    .map((each) => each && `${each.ino} ${each.size} ${each.mtimeNs} ${each.mode}`)
    .join();
}

/** The copy is unlinked once it is open, so that not even a crash leaves it behind. */
function openCopyOf(path: string): OpenFile {
  const version = versionOf(path);
  const isOutdated = () => versionOf(path) !== version;
  const folder = mkdtempSync(join(tmpdir(), 'foldgate-'));
  try {
    const copy = join(folder, 'backup.db');
    for (const ending of ['', '-wal'])
      if (existsSync(path + ending)) copyFileSync(path + ending, copy + ending);
    if (isOutdated()) throw busy('it changed while it was copied to be read');
    const db = new (sqliteAddon())(copy, { readonly: true });
    db.pragma('schema_version');
    return { db, isOutdated };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
