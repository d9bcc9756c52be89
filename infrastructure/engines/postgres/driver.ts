import { hash } from 'node:crypto';
import type { Client, Pool, PoolClient, QueryResult } from 'pg';
import { FoldGateError } from '../../../domain/fold-gate-error';
import {
  isWriting,
  plainSql,
  STALL_MS,
  stallMsOf,
  type BoundSql,
  type Connection,
  type Driver,
  type Durability,
  type Mode,
} from '../../sql/driver';
import { driverError, stalled } from '../../sql/errors';
import { Watchdog } from '../../sql/watchdog';
import { isServerLost } from './errors';
import { isolationOf, localSettings } from './transaction-settings';

/** int8, int4, float8 and numeric. Stated for each query, since the global parsers are the host's. */
const NUMBER_TYPES = new Set([20, 23, 701, 1700]);
const types = {
  getTypeParser: (type: number) => (NUMBER_TYPES.has(type) ? Number : String),
};

const COMMIT_LEVELS: Record<Durability, string> = {
  // The server's own level may also wait for replicas, so it is kept unless it is not durable.
  full: "select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'",
  normal: 'set local synchronous_commit = off',
};

const statementNames = new Map<string, string>();

/** Named after its text, so that a name means the same on every connection behind a pooler. */
function nameOf(sql: string): string {
  let name = statementNames.get(sql);
  if (name === undefined) statementNames.set(sql, (name = `foldgate_${hash('sha1', sql)}`));
  return name;
}

/** Ends the connection at once, and with it every query that is still waiting for an answer. */
function cut(client: PoolClient, reason?: Error): void {
  (client as unknown as Client).connection.stream.destroy(reason);
}

/** A client of the pool, for one transaction. The driver sends statements without waiting in between. */
class PostgresConnection implements Connection {
  isLost = false;
  readonly watchdog: Watchdog;

  constructor(
    readonly client: PoolClient,
    silenceMs: number,
  ) {
    this.watchdog = new Watchdog(silenceMs, () => cut(client, stalled(silenceMs)));
  }

  async run({ text, runs: [values = []] }: BoundSql): Promise<object[]> {
    const name = values.length > 0 ? nameOf(text) : undefined;
    this.watchdog.heard();
    try {
      // Text with several statements gives a list of results, and no caller wants their rows.
      const { rows = [] }: Partial<QueryResult<object>> = await this.client.query({
        name,
        text,
        values: values as unknown[],
        types,
      });
      return rows;
    } catch (error) {
      this.isLost ||= isServerLost(error);
      throw error;
    } finally {
      this.watchdog.heard();
    }
  }
}

export class PostgresDriver implements Driver {
  readonly ownsTransactions = true;
  /** How often the server has been lost, and how often it had been when each client connected. */
  private losses = 0;
  private readonly lossesAtConnect = new WeakMap<PoolClient, number>();

  private constructor(
    private readonly pool: Pool,
    private readonly durability: Durability,
  ) {
    // Unheard, a dropped connection would end the host's process. Its next statement reports it.
    pool.on('error', () => {});
    pool.on('connect', (client) => {
      client.on('error', () => {});
      this.lossesAtConnect.set(client, this.losses);
    });
  }

  static async open(url: string, durability: Durability): Promise<PostgresDriver> {
    // The driver would take the rest of such a password for a port or a database, and report it.
    if (/^[^/]*\/\/[^/?#]*[/?#].*@/s.test(url)) throw invalidUrl();
    const { Pool } = await import('pg').catch((cause: unknown) => {
      throw new FoldGateError('INVALID_CONFIG', 'PostgreSQL needs the pg package: npm install pg', {
        cause,
      });
    });
    const pool = new Pool({
      connectionString: url,
      connectionTimeoutMillis: STALL_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: STALL_MS,
      allowExitOnIdle: true,
      pipeline: true,
    });
    return new PostgresDriver(pool, durability);
  }

  async transact<T>(
    mode: Mode,
    waitMs: number,
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    // Silence while the server waits for a lock is no stall.
    const silenceMs = Math.max(stallMsOf(mode), Math.min(waitMs + 1000, 2 ** 31 - 1));
    const connection = new PostgresConnection(await this.connect(), silenceMs);
    const begun = connection.run(this.beginSql(mode, waitMs));
    if (!isWriting(mode)) {
      // A read is harmless outside its transaction, so it waits neither for BEGIN nor for the end.
      const [beginning, read] = await Promise.allSettled([begun, work(connection)]);
      void this.rollBack(connection);
      if (beginning.status === 'rejected') throw beginning.reason;
      if (read.status === 'rejected') throw read.reason;
      return read.value;
    }
    try {
      await begun;
      const result = await work(connection);
      await connection.run(plainSql('commit'));
      this.release(connection);
      return result;
    } catch (error) {
      await this.rollBack(connection);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private beginSql(mode: Mode, waitMs: number): BoundSql {
    const statements = [
      `begin isolation level ${isolationOf(mode)}`,
      ...Object.entries(localSettings(mode, waitMs)).map(
        ([name, value]) => `set local ${name} = ${value}`,
      ),
    ];
    if (isWriting(mode)) statements.push(COMMIT_LEVELS[this.durability]);
    return plainSql(statements.join('; '));
  }

  /** A stall or a failover strikes the idle connections too, so none from before it is used. */
  private async connect(): Promise<PoolClient> {
    for (;;) {
      let client: PoolClient;
      try {
        client = await this.pool.connect();
      } catch (error) {
        const { code, message } = driverError(error);
        throw code === 'ERR_INVALID_URL' || message === 'URI malformed' ? invalidUrl() : error;
      }
      if (this.lossesAtConnect.get(client) === this.losses) return client;
      client.release(true);
      cut(client);
    }
  }

  private async rollBack(connection: PostgresConnection): Promise<void> {
    if (!connection.isLost)
      await connection.run(plainSql('rollback')).catch(() => (connection.isLost = true));
    this.release(connection);
  }

  private release({ client, watchdog, isLost }: PostgresConnection): void {
    watchdog.stop();
    if (isLost && this.lossesAtConnect.get(client) === this.losses) this.losses += 1;
    client.release(isLost);
    if (isLost) cut(client);
  }
}

function invalidUrl(): FoldGateError {
  return new FoldGateError(
    'INVALID_CONFIG',
    'database is not a valid PostgreSQL URL. Write it as postgres://user:password@host:port/name, and percent-encode any @ / ? # or % inside a part.',
  );
}
