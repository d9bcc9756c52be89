import type { PoolClient } from 'pg';
import {
  isWriting,
  plainSql,
  stallMsOf,
  type Connection,
  type Driver,
  type Durability,
  type Mode,
} from '../../sql/driver';
import { ClientConnection } from './connection';
import { cut, Lease } from './lease';
import type { Prepared } from './pipeline';
import type { Clients } from './pools';
import { isolationOf, localSettings } from './transaction-settings';

const COMMIT = plainSql('commit');

const ignore = () => {};

export class PostgresDriver implements Driver {
  readonly ownsTransactions = true;
  /** How often the server has been lost. */
  private losses = 0;
  /** For each client, that count at its first use, and the statements that it has prepared. */
  private readonly known = new WeakMap<PoolClient, { losses: number; prepared: Prepared }>();

  constructor(
    private readonly clients: Clients,
    private readonly durability: Durability,
  ) {}

  async transact<T>(
    mode: Mode,
    waitMs: number,
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    const { client, connection } = await this.connect(mode);
    // Silence while the server waits for a lock is no stall.
    const silenceMs = Math.max(stallMsOf(mode), Math.min(waitMs + 1000, 2 ** 31 - 1));
    const settings = localSettings(mode, waitMs, this.durability);

    if (mode === 'read') {
      // Outside BEGIN, each round trip is a transaction, and needs the settings again.
      const lease = new Lease(client, connection, silenceMs, settings);
      return work(lease).finally(() => this.release(lease));
    }

    const lease = new Lease(client, connection, silenceMs);
    const rollBack = () => lease.rollBack().then(() => this.release(lease));
    lease.defer(plainSql(`begin isolation level ${isolationOf(mode)}`));
    lease.defer(settings);
    if (!isWriting(mode)) return work(lease).finally(() => void rollBack());
    try {
      const result = await work(lease);
      await lease.run(COMMIT);
      this.release(lease);
      return result;
    } catch (error) {
      await rollBack();
      throw error;
    }
  }

  close(): Promise<void> {
    return this.clients.close();
  }

  /**
   * Discards connections that were opened before the server was last lost. A stall or a failover
   * breaks idle ones too.
   */
  private async connect(mode: Mode) {
    for (;;) {
      const client = await this.clients.connect();
      const known = this.known.get(client) ?? {
        losses: this.losses,
        prepared: new Map() as Prepared,
      };
      this.known.set(client, known);
      // A host's pooler may not allow prepared statements.
      const prepares = this.clients.isOwn && mode !== 'setUp';
      const connection = new ClientConnection(client, prepares ? known.prepared : undefined);
      // With no listener, a dropped connection would crash the host. Its next statement reports it.
      client.on('error', ignore);
      if (known.losses === this.losses) return { client, connection };
      this.clients.release(client, true);
      cut(client);
    }
  }

  private release({ client, watchdog, isLost }: Lease): void {
    watchdog.stop();
    if (isLost && this.known.get(client)!.losses === this.losses) this.losses += 1;
    this.clients.release(client, isLost);
    if (isLost) cut(client);
    else client.off('error', ignore);
  }
}
