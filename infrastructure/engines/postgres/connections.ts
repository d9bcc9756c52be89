import { hash } from 'node:crypto';
import type { Pool, PoolClient, QueryArrayResult } from 'pg';
import { FoldGateError } from '../../../domain/fold-gate-error';
import type { Connection, ConnectionSource, Durability, Input, Row } from '../../sql/connection';
import { driverError } from '../driver-errors';
import { batchSql } from './batch-sql';
import { explain } from './errors';

const CONNECT_TIMEOUT_MS = 10_000;

const statementNames = new Map<string, string>();

/** Named after its text, so that a name means the same on every connection behind a pooler. */
function nameOf(sql: string): string {
  let name = statementNames.get(sql);
  if (name === undefined) statementNames.set(sql, (name = `foldgate_${hash('sha1', sql)}`));
  return name;
}

class PostgresConnection implements Connection {
  readonly isPipelined = true;
  isDiscarded = false;
  durability: string | undefined;

  constructor(private readonly client: PoolClient) {}

  readonly query = async (text: string, parameters: Input = []): Promise<Row[]> => {
    const name = parameters.length > 0 ? nameOf(text) : undefined;
    const query = { name, text, values: parameters as unknown[], rowMode: 'array' as const };
    // Text with several statements gives a list of results, and no caller wants their rows.
    const { rows = [] }: Partial<QueryArrayResult> = await this.client.query(query);
    return rows;
  };

  queryEach(sql: string, inputs: readonly Input[]): Promise<(Row | undefined)[]> {
    return batchSql.queryEach(this.query, sql, inputs);
  }

  discard(): void {
    this.isDiscarded = true;
  }
}

export class PostgresConnections implements ConnectionSource {
  private commitLevel: string | undefined;

  private constructor(
    private readonly pool: Pool,
    durability: Durability,
  ) {
    if (durability === 'normal') this.commitLevel = 'off';
  }

  static async open(url: string, durability: Durability): Promise<PostgresConnections> {
    // The driver would take the rest of such a password for a port or a database, and report it.
    if (/^[^/]*\/\/[^/?#]*[/?#].*@/s.test(url)) throw invalidUrl();
    const { Pool } = await import('pg').catch((cause: unknown) => {
      throw new FoldGateError('INVALID_CONFIG', 'PostgreSQL needs the pg package: npm install pg', {
        cause,
      });
    });
    const pool = new Pool({
      connectionString: url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
      allowExitOnIdle: true,
      pipeline: true,
    });
    // Unheard, a dropped connection would end the host's process. Its next statement reports it.
    pool.on('error', () => {});
    pool.on('connect', (client) => client.on('error', () => {}));
    return new PostgresConnections(pool, durability);
  }

  async lend<T>(borrower: (connection: Connection) => Promise<T>): Promise<T> {
    let client: PoolClient;
    try {
      client = await this.pool.connect();
    } catch (error) {
      const { code, message } = driverError(error);
      throw code === 'ERR_INVALID_URL' || message === 'URI malformed'
        ? invalidUrl()
        : explain(error);
    }
    const connection = new PostgresConnection(client);
    try {
      connection.durability = this.commitLevel ??= await durableCommitLevel(connection);
      return await borrower(connection);
    } finally {
      client.release(connection.isDiscarded);
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

/** The server's own level, which may also wait for replicas, unless that is not durable. */
async function durableCommitLevel(connection: PostgresConnection): Promise<string> {
  const [row] = await connection
    .query('show synchronous_commit')
    .catch((error: unknown) => Promise.reject(explain(error)));
  return row![0] === 'off' ? 'on' : (row![0] as string);
}

function invalidUrl(): FoldGateError {
  return new FoldGateError(
    'INVALID_CONFIG',
    'database is not a valid PostgreSQL URL. Write it as postgres://user:password@host:port/name, and percent-encode any @ / ? # or % inside a part.',
  );
}
