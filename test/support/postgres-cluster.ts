import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

export const PASSWORD = 'never-in-an-error';
const DEBIAN_ROOT = '/usr/lib/postgresql';

/** The folder that holds `initdb`, if PostgreSQL is installed. */
export function postgresBin() {
  const debian = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT).sort().reverse() : [];
  return [
    ...(process.env.PATH ?? '').split(delimiter),
    ...debian.map((version) => join(DEBIAN_ROOT, version, 'bin')),
  ].find((folder) => existsSync(join(folder, 'initdb')));
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/**
 * A throwaway cluster on loopback. A quick one is for tests that never stop it: it does not sync,
 * and checks passwords the cheap way.
 */
export async function startCluster({ isQuick = false } = {}) {
  const [login, settings] = isQuick ? ['md5', '-F'] : ['scram-sha-256', ''];
  const folder = mkdtempSync(join(tmpdir(), 'foldgate-postgres-'));
  const idOfNobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  // PostgreSQL refuses to run as root.
  const user =
    process.getuid?.() === 0 ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(postgresBin()!, program), ['-D', 'data', ...args], {
      cwd: folder,
      ...user,
    });

  const port = await freePort();
  writeFileSync(join(folder, 'password'), PASSWORD);
  await run(
    'initdb',
    '-U',
    'foldgate',
    '--pwfile=password',
    '-A',
    login,
    '-E',
    'UTF8',
    '--no-locale',
    '--no-sync',
  );
  const start = () =>
    run('pg_ctl', 'start', '-l', 'log', '-o', `-h 127.0.0.1 -p ${port} -k '' -N 200 ${settings}`);
  const stop = (mode = 'immediate') => run('pg_ctl', 'stop', '-m', mode);
  await start();

  return {
    url: `postgres://foldgate:${PASSWORD}@127.0.0.1:${port}/postgres`,
    start,
    stop,
    async destroy() {
      await stop();
      rmSync(folder, { recursive: true });
    },
  };
}
