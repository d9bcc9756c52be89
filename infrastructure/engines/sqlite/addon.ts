/* eslint-disable @typescript-eslint/no-require-imports -- It must not load before it is checked. */
import type Sqlite from 'better-sqlite3';
import { FoldGateError } from '../../../domain/fold-gate-error';
import { driverError } from '../../sql/errors';

const FORBIDDEN =
  "is stopped by Node's permission model. Give --allow-addons, --allow-fs-read for its files, and --allow-fs-write for the database's folder.";

let checked: typeof Sqlite | undefined;

/** The native addon, once it is known to work. Otherwise the error says what to install. */
export function sqliteAddon(): typeof Sqlite {
  return (checked ??= load());
}

function load(): typeof Sqlite {
  const { version } = orAdvise(
    () => require('better-sqlite3/package.json') as { version: string },
    'is not installed. Install better-sqlite3@12.',
  );
  // Version 13 crashes Node 20 with a segmentation fault, and pnpm installs it all the same.
  if (parseInt(version) >= 13 && parseInt(process.versions.node) < 22) {
    throw new FoldGateError(
      'INVALID_CONFIG',
      `better-sqlite3 ${version} needs Node 22, and this is Node ${process.versions.node}. Install better-sqlite3@12.`,
    );
  }
  return orAdvise(() => {
    const addon = require('better-sqlite3') as typeof Sqlite;
    new addon(':memory:').close();
    return addon;
  }, `${version} is not built for this Node. With npm, add "allowScripts": { "better-sqlite3": true } to your package.json, and run \`npm rebuild better-sqlite3\`. With pnpm, run \`pnpm approve-builds\`.`);
}

function orAdvise<T>(step: () => T, advice: string): T {
  try {
    return step();
  } catch (cause) {
    const isForbidden = /^ERR_(DLOPEN_DISABLED|ACCESS_DENIED)$/.test(driverError(cause).code);
    throw new FoldGateError(
      'INVALID_CONFIG',
      `better-sqlite3 ${isForbidden ? FORBIDDEN : advice}`,
      { cause },
    );
  }
}
