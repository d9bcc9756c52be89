import { performance } from 'node:perf_hooks';
import { FoldGateError } from '../../domain/fold-gate-error';
import type { Connection, Input, Row } from './connection';
import type { Query, SqlBuilder, Statement } from './sql-builder';

/**
 * One transaction's use of a connection. After a statement has failed no other is sent, because
 * SQLite may have ended the transaction and would commit the next one by itself.
 */
export class Session {
  failure: FoldGateError | undefined;
  inFlight = 0;
  lockedAtMs = performance.now();
  /** Called whenever the last statement in flight has been answered. */
  onIdle: (() => void) | undefined;
  hasEnded = false;
  private beginning: Promise<unknown> | undefined;
  private latest: Promise<unknown> | undefined;

  constructor(
    private readonly connection: Connection,
    readonly builder: SqlBuilder,
  ) {}

  /** In a pipeline, reads and locks go out behind it at once. Writes wait to know that it held. */
  async begin(statement: () => unknown): Promise<void> {
    const answer = this.send(statement);
    if (this.connection.isPipelined) this.beginning = answer.catch(() => {});
    else await answer;
    this.lockedAtMs = performance.now();
  }

  async run(query: Query | string): Promise<Row[]> {
    const { sql, parameters = [] } =
      typeof query === 'string' ? { sql: query } : this.builder.compile(query);
    if (this.beginning) await this.beginning;
    return this.send(() => this.connection.query(sql, parameters));
  }

  prepared(statement: Statement, parameters?: Input): Promise<Row[]> {
    return this.send(() => this.connection.query(this.builder.textOf(statement), parameters));
  }

  each(statement: Statement, inputs: readonly Input[]): Promise<(Row | undefined)[]> {
    if (inputs.length === 0) return Promise.resolve([]);
    return this.send(() => this.connection.queryEach(this.builder.textOf(statement), inputs));
  }

  /** As `each`, where no result is needed. A failure may show only when the session ends. */
  async write(statement: Statement, inputs: readonly Input[]): Promise<void> {
    if (inputs.length === 0) return;
    if (this.beginning) await this.beginning;
    const answer = this.each(statement, inputs);
    if (this.connection.isPipelined) answer.catch(() => {});
    else await answer;
  }

  /** As `each`, for a statement that locks rows. One order for everyone rules out deadlocks. */
  lockEach(
    statement: Statement,
    inputs: readonly (readonly string[])[],
  ): Promise<(Row | undefined)[]> {
    return this.builder.engine.transaction.locksRows
      ? this.eachInOrder(statement, inputs)
      : this.each(statement, inputs);
  }

  private async eachInOrder(
    statement: Statement,
    inputs: readonly Input[],
  ): Promise<(Row | undefined)[]> {
    const sorted = inputs
      .map((input, index) => ({ input, index, order: input.join('\0') }))
      .sort((a, b) => (a.order < b.order ? -1 : 1));
    const found = await this.each(
      statement,
      sorted.map(({ input }) => input),
    );
    this.lockedAtMs = performance.now();
    const rows = [...found];
    sorted.forEach(({ index }, position) => (rows[index] = found[position]));
    return rows;
  }

  /** Refuses further statements, and waits for those in flight. */
  end(): Promise<void> | undefined {
    this.hasEnded = true;
    return this.inFlight === 0 ? undefined : new Promise((resolve) => (this.onIdle = resolve));
  }

  private send<T>(statement: () => T | Promise<T>): Promise<T> {
    return (this.latest = this.answer(statement, this.latest));
  }

  private async answer<T>(statement: () => T | Promise<T>, earlier?: Promise<unknown>): Promise<T> {
    if (this.failure) throw this.failure;
    if (this.hasEnded) {
      throw new FoldGateError(
        'UNIT_SUSPENDED',
        'A repository was used after its unit had ended. Await every repository call inside the unit.',
      );
    }
    this.inFlight += 1;
    let sent: T | Promise<T> | undefined;
    try {
      sent = statement();
      return await sent;
    } catch (error) {
      // It may have failed only because an earlier one did, and that is the failure to report.
      if (sent) await earlier?.catch(() => {});
      throw (this.failure ??= this.builder.engine.explain(error));
    } finally {
      this.inFlight -= 1;
      if (this.inFlight === 0) this.onIdle?.();
    }
  }
}
