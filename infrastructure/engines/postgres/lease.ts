import type { Client, PoolClient } from 'pg';
import { FoldGateError } from '../../../domain/fold-gate-error';
import { plainSql, type BoundSql, type Connection } from '../../sql/driver';
import { stalled } from '../../sql/errors';
import { Watchdog } from '../../sql/watchdog';
import type { ClientConnection } from './connection';
import { explain, isServerLost } from './errors';

/** Ends the connection without waiting for the server. */
export function cut(client: PoolClient): void {
  (client as unknown as Client).connection.stream.destroy();
}

/** A client of the pool, for one transaction. After a failed statement it only rolls back. */
export class Lease implements Connection {
  readonly isPipelined = true;
  isLost = false;
  readonly watchdog: Watchdog;
  private failure: FoldGateError | undefined;
  private lastDeferred: Promise<unknown> | undefined;

  /** `preamble` runs at the start of each round trip. */
  constructor(
    readonly client: PoolClient,
    private readonly connection: ClientConnection,
    silenceMs: number,
    private readonly preamble?: BoundSql,
  ) {
    // Some pools fail no query when their stream is cut, so this fails them itself.
    this.watchdog = new Watchdog(silenceMs, () => connection.abort(stalled(silenceMs)));
  }

  run(sql: BoundSql): Promise<object[]> {
    if (this.failure) return Promise.reject(this.failure);
    if (this.preamble && this.connection.startsRoundTrip) this.send(this.preamble).catch(() => {});
    return this.send(sql);
  }

  defer(sql: BoundSql): void {
    this.lastDeferred = this.run(sql).catch(() => {});
  }

  async rollBack(): Promise<void> {
    // In one round trip with a statement that fails, the ROLLBACK would be skipped.
    await this.lastDeferred;
    if (!this.isLost) await this.send(plainSql('rollback')).catch(() => (this.isLost = true));
  }

  private send(sql: BoundSql): Promise<object[]> {
    if (this.connection.startsRoundTrip) this.watchdog.heard();
    return this.connection.run(sql).catch(this.failed);
  }

  private readonly failed = (error: unknown): never => {
    this.isLost ||= !(error instanceof FoldGateError) && isServerLost(error);
    this.failure ??= explain(error);
    throw error;
  };
}
