import type { Client, PoolClient } from 'pg';
import {
  isWriting,
  plainSql,
  stallMsOf,
  type BoundSql,
  type Connection,
  type Driver,
  type Durability,
  type Mode,
} from '../../sql/driver';
import { stalled } from '../../sql/errors';
import { Watchdog } from '../../sql/watchdog';
import { ClientConnection } from './connection';
import { isServerLost } from './errors';
import type { Clients } from './pools';
import { isolationOf, localSettings } from './transaction-settings';

const COMMIT_LEVELS: Record<Durability, string> = {
  // The server's own level may also wait for replicas, so it is kept unless it is not durable.
  full: "select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'",
  normal: 'set local synchronous_commit = off',
};

/** Ends the connection at once, and with it every query that is still waiting for an answer. */
function cut(client: PoolClient, reason?: Error): void {
  (client as unknown as Client).connection.stream.destroy(reason);
}

const ignore = () => {};

/** A client of the pool, for one transaction. */
class Lease implements Connection {
  isLost = false;
  readonly watchdog: Watchdog;
  private readonly connection: Connection;

  constructor(
    readonly client: PoolClient,
    prepares: boolean,
    silenceMs: number,
  ) {
    this.connection = new ClientConnection(client, prepares);
    this.watchdog = new Watchdog(silenceMs, () => cut(client, stalled(silenceMs)));
  }

  async run(sql: BoundSql): Promise<object[]> {
    this.watchdog.heard();
    try {
      return await this.connection.run(sql);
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
  /** How often the server has been lost, and how often it had been when each client was first used. */
  private losses = 0;
  private readonly lossesAtFirstUse = new WeakMap<PoolClient, number>();

  constructor(
    private readonly clients: Clients,
    private readonly durability: Durability,
  ) {}

  async transact<T>(
    mode: Mode,
    waitMs: number,
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    // Silence while the server waits for a lock is no stall.
    const silenceMs = Math.max(stallMsOf(mode), Math.min(waitMs + 1000, 2 ** 31 - 1));
    const connection = new Lease(await this.connect(), this.clients.isOwn, silenceMs);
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
    return this.clients.close();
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
      const client = await this.clients.connect();
      // With no listener, a dropped connection would crash the host. Its next statement reports it.
      client.on('error', ignore);
      if (!this.lossesAtFirstUse.has(client)) this.lossesAtFirstUse.set(client, this.losses);
      if (this.lossesAtFirstUse.get(client) === this.losses) return client;
      client.release(true);
      cut(client);
    }
  }

  private async rollBack(connection: Lease): Promise<void> {
    if (!connection.isLost)
      await connection.run(plainSql('rollback')).catch(() => (connection.isLost = true));
    this.release(connection);
  }

  private release({ client, watchdog, isLost }: Lease): void {
    watchdog.stop();
    if (isLost && this.lossesAtFirstUse.get(client) === this.losses) this.losses += 1;
    client.release(isLost);
    if (isLost) cut(client);
    else client.off('error', ignore);
  }
}
