import type { Client } from 'pg';
import type { BoundSql, Connection } from '../../sql/driver';
import { explain } from './errors';
import type { PgClient } from './host-pg';
import { pipeline, type PipelineResult, type Prepared } from './pipeline';
import { nextTick } from '../../sql/timers';

interface Pending {
  readonly sql: BoundSql;
  readonly resolve: (rows: object[]) => void;
  readonly reject: (error: unknown) => void;
}

/** A `pg` client. The statements that are run before the process next waits share one round trip. */
export class ClientConnection implements Connection {
  readonly isPipelined = true;
  private readonly client: Client;
  private unsent: Pending[] = [];
  private sent: Pending[] = [];

  constructor(
    client: PgClient,
    private readonly prepared?: Prepared,
  ) {
    this.client = client as Client;
  }

  /** Whether the next statement would be the first of its round trip. */
  get startsRoundTrip(): boolean {
    return this.unsent.length === 0;
  }

  run(sql: BoundSql): Promise<object[]> {
    return new Promise((resolve, reject) => {
      if (this.unsent.push({ sql, resolve, reject }) === 1) nextTick(this.flush);
    });
  }

  /** Fails all statements that wait for an answer. The connection is of no use afterwards. */
  abort(error: Error): void {
    this.settle({ answers: [], failure: { error, certain: false } });
  }

  private readonly flush = (): void => {
    if (this.sent.length > 0 || this.unsent.length === 0) return;
    [this.sent, this.unsent] = [this.unsent, []];
    const statements = this.sent.map(({ sql }) => sql);
    pipeline(this.client, statements, this.prepared).then(
      (result) => this.settle(result),
      (error: Error) => this.abort(error),
    );
  };

  /**
   * Statements that were certainly skipped get an explained error, so that a skipped COMMIT is not
   * reported as unknown.
   */
  private settle({ answers, failure }: PipelineResult): void {
    const sent = this.sent.splice(0);
    sent.splice(0, answers.length).forEach(({ resolve }, index) => resolve(answers[index]!));
    if (!failure) return this.flush();
    for (const { reject } of sent.splice(0, failure.certain ? 1 : Infinity)) reject(failure.error);
    const explained = explain(failure.error);
    for (const { reject } of [...sent, ...this.unsent.splice(0)]) reject(explained);
  }
}
