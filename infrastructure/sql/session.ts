import { performance } from 'node:perf_hooks';
import { FoldGateError } from '../../domain/fold-gate-error';
import type { Policy } from '../../domain/gate/policy';
import type { Compiler } from './compiler';
import type { Connection } from './driver';
import type { KnownPolicy } from './known-policy';
import { NOTHING, type Statement } from './statements';

const ignore = () => {};

/**
 * One transaction's use of a connection. After a statement has failed no other is sent, because
 * SQLite may have ended the transaction and would commit the next one by itself.
 */
export class Session {
  private readonly beganAtMs = performance.now();
  /** When the transaction last got a lock that it had to ask for. */
  lockedAtMs = this.beganAtMs;
  /** How long it may wait for a lock on a whole table. */
  tableWaitMs = 0;
  /** Called whenever the last statement in flight has been answered. */
  onIdle: (() => void) | undefined;
  private inFlight = 0;
  private hasEnded = false;
  private failure: FoldGateError | undefined;
  private latest: Promise<unknown> | undefined;

  constructor(
    private readonly connection: Connection,
    readonly compiler: Compiler,
    private readonly knownPolicy: KnownPolicy,
    readonly isInHostTransaction: boolean,
  ) {}

  /** Parses the stored policy. What a host's transaction reads may be out of date, so it is not remembered. */
  policyOf(text: string): Policy {
    return this.knownPolicy.see(text, this.isInHostTransaction ? -Infinity : this.beganAtMs);
  }

  get isIdle(): boolean {
    return !this.hasEnded && this.inFlight === 0;
  }

  /** Statements run, and are answered, in the order of the calls. */
  send<Row>(statement: Statement<Row>): Promise<Row[]> {
    if (statement === NOTHING) return Promise.resolve([]);
    const answer = this.answer(statement, this.latest);
    if (this.inFlight > 0) this.latest = answer.then(ignore, ignore);
    return answer;
  }

  /**
   * For a statement whose rows nobody needs. Where it can, it resolves at once, so that a unit's
   * writes share a round trip. A failure then shows at the next statement, or at the unit's end.
   */
  write(statement: Statement<unknown>): Promise<unknown> {
    const { connection } = this;
    if (statement === NOTHING || !connection.isPipelined || this.failure || this.hasEnded)
      return this.send(statement);
    if (connection.defer) connection.defer(statement(this.compiler));
    else this.send(statement).catch(ignore);
    return Promise.resolve();
  }

  /** Resolves only if `work` and every statement that it sent have succeeded, awaited or not. */
  async complete<T>(work: (session: Session) => Promise<T>): Promise<T> {
    let result: T;
    try {
      result = await work(this);
    } finally {
      this.hasEnded = true;
      if (this.inFlight > 0) await this.latest;
    }
    if (this.failure) throw this.failure;
    return result;
  }

  private async answer<Row>(statement: Statement<Row>, earlier?: Promise<unknown>): Promise<Row[]> {
    if (this.failure) throw this.failure;
    if (this.hasEnded) {
      throw new FoldGateError(
        'UNIT_SUSPENDED',
        'A repository was used after its unit had ended. Await every repository call inside the unit.',
      );
    }
    this.inFlight += 1;
    try {
      const sent = this.connection.run(statement(this.compiler));
      // It may fail only because an earlier one did, and that is the failure to report.
      const rows = Array.isArray(sent) ? sent : await sent.finally(() => earlier);
      if (this.inFlight > 1) await earlier;
      return rows as Row[];
    } catch (error) {
      this.failure ??= this.compiler.engine.explain(error);
      if (this.inFlight > 1) await earlier;
      throw this.failure;
    } finally {
      if (--this.inFlight === 0) this.onIdle?.();
    }
  }
}
