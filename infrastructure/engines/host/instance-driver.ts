import { stallMsOf, type Connection, type Driver, type Mode } from '../../sql/driver';
import type { Engine } from '../../sql/engine';
import { busy, stalled } from '../../sql/errors';
import { Semaphore } from '../../sql/semaphore';
import { Watchdog } from '../../sql/watchdog';
import { HostConnection } from './connection';
import type { HostKysely } from './host-kysely';

/** A read has no transaction in which to set a lock timeout, so the client times it. */
const MIN_READ_MS = 1000;
/** Kysely does not tell the size of its pool. This is under half of the usual 10. */
const MAX_CONNECTIONS = 4;

/** Works through the host's own Kysely instance. Its plugins would rename our columns, so they are off. */
export class HostInstanceDriver implements Driver {
  readonly ownsTransactions = true;
  private readonly db: HostKysely;
  private readonly connections = new Semaphore(MAX_CONNECTIONS);

  constructor(
    db: HostKysely,
    private readonly engine: Engine,
    private readonly lockTimeoutMs: number,
  ) {
    this.db = db.withoutPlugins();
  }

  /** We cannot close a host's connection. When it is too slow we stop waiting, and stop using it. */
  transact<T>(
    mode: Mode,
    waitMs: number,
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      let gaveUp: Error | undefined;
      const giveUpAfter = (ms: number, reason: () => Error) =>
        new Watchdog(ms, () => {
          this.connections.withdraw(borrow);
          reject((gaveUp = reason()));
        });
      // A host that calls the gate while its own transaction holds the last connection would hang.
      let watchdog = giveUpAfter(Math.max(this.lockTimeoutMs, waitMs), () =>
        busy("the host's Kysely instance had no free connection"),
      );
      const onProgress = () => {
        if (gaveUp) throw gaveUp;
        watchdog.heard();
      };

      const onConnection = async (db: HostKysely) => {
        onProgress();
        watchdog.stop();
        const silenceMs = Math.max(stallMsOf(mode), waitMs);
        watchdog =
          mode === 'read'
            ? giveUpAfter(Math.max(waitMs, MIN_READ_MS), () => busy('a read got no answer in time'))
            : giveUpAfter(silenceMs, () => stalled(silenceMs));
        if (mode === 'read') return work(new HostConnection(db, onProgress));

        const level = this.engine.host.isolationOf(mode);
        const builder = level ? db.transaction().setIsolationLevel(level) : db.transaction();
        return builder.execute(async (trx) => {
          const connection = new HostConnection(trx, onProgress);
          await this.engine.host.begin(connection, mode, waitMs);
          const result = await work(connection);
          // A caller who was told of a failure must not find it committed after all.
          onProgress();
          return result;
        });
      };
      const borrow = () =>
        void this.db
          .connection()
          .execute(onConnection)
          .then(resolve, reject)
          .finally(() => {
            watchdog.stop();
            this.connections.leave();
          });
      this.connections.enter(borrow);
    });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
