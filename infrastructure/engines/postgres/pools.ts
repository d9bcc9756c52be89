import type { Pool, PoolClient } from 'pg';
import { FoldGateError } from '../../../domain/fold-gate-error';
import { STALL_MS } from '../../sql/driver';
import { busy, driverError } from '../../sql/errors';
import { Semaphore } from '../../sql/semaphore';
import { Watchdog } from '../../sql/watchdog';
import { assertNotNative, type PgPool } from './host-pg';

/** A new connection takes a moment, even if `lockTimeoutMs` is 0. */
const MIN_CONNECT_MS = 1000;

/** Where the driver gets its clients. */
export interface Clients {
  readonly isOwn: boolean;
  connect(): Promise<PoolClient>;
  release(client: PoolClient, isBroken: boolean): void;
  close(): Promise<void>;
}

export function ownPool(url: string): Clients {
  // The driver would take the rest of such a password for a port or a database, and report it.
  if (/^[^/]*\/\/[^/?#]*[/?#].*@/s.test(url)) throw invalidUrl();
  const { Pool, Client } = loadPg();
  // An environment variable can make pg-native the default.
  assertNotNative(new Client());
  const pool = new Pool({
    connectionString: url,
    connectionTimeoutMillis: STALL_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: STALL_MS,
    allowExitOnIdle: true,
  });
  // With no listener, an idle connection that drops would crash the host.
  pool.on('error', () => {});
  return {
    isOwn: true,
    async connect() {
      try {
        return await pool.connect();
      } catch (error) {
        const { code, message } = driverError(error);
        throw code === 'ERR_INVALID_URL' || message === 'URI malformed' ? invalidUrl() : error;
      }
    },
    release: (client, isBroken) => client.release(isBroken),
    close: () => pool.end(),
  };
}

/**
 * It borrows half of the pool at most, so that the host's own queries go on when ours are stuck. The wait
 * has a limit: a host that calls the gate while its own transaction holds the last client would hang.
 */
export function hostPool(given: PgPool, lockTimeoutMs: number): Clients {
  const pool = given as Pool;
  const borrowed = new Semaphore(Math.max(1, Math.floor((pool.options?.max ?? 10) / 2)));
  const release = (client: PoolClient, isBroken = false) => {
    client.release(isBroken);
    borrowed.leave();
  };
  const borrow = () =>
    new Promise<PoolClient>((resolve, reject) => {
      let hasGivenUp = false;
      const watchdog = new Watchdog(Math.max(lockTimeoutMs, MIN_CONNECT_MS), () => {
        hasGivenUp = true;
        borrowed.withdraw(ask);
        reject(busy("the host's pool had no free connection"));
      });
      const ask = () =>
        void pool
          .connect()
          .then(
            (client) => (hasGivenUp ? release(client) : resolve(client)),
            (error: Error) => {
              borrowed.leave();
              reject(error);
            },
          )
          .finally(() => watchdog.stop());
      borrowed.enter(ask);
    });
  return {
    isOwn: false,
    async connect() {
      const client = await borrow();
      try {
        assertNotNative(client);
      } catch (error) {
        release(client);
        throw error;
      }
      return client;
    },
    release,
    close: () => Promise.resolve(),
  };
}

function loadPg(): typeof import('pg') {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only this form lets a bundler go on without the package.
    return require('pg') as typeof import('pg');
  } catch (cause) {
    throw new FoldGateError('INVALID_CONFIG', 'PostgreSQL needs the pg package: npm install pg', {
      cause,
    });
  }
}

function invalidUrl(): FoldGateError {
  return new FoldGateError(
    'INVALID_CONFIG',
    'database is not a valid PostgreSQL URL. Write it as postgres://user:password@host:port/name, and percent-encode any @ / ? # or % inside a part.',
  );
}
