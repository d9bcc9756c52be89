import { performance } from 'node:perf_hooks';
import { FoldGateError } from '../../domain/fold-gate-error';
import { assertSamePolicy, type Policy, type PolicyOptions } from '../../domain/gate/policy';
import { connect, type Location } from '../engines/location';
import { Settings } from '../repositories/settings';
import type { Durability } from '../sql/driver';
import { pauseBeforeRetry, type Transactions } from '../sql/transactions';
import { assertCurrentSchema, migrate, SCHEMA_VERSION } from './migrator';

export interface DatabaseOptions {
  readonly database: Location;
  readonly schema?: string;
  readonly policy: PolicyOptions;
  readonly migrate: boolean;
  readonly durability: Durability;
  readonly lockTimeoutMs: number;
}

/** An open database with the current schema, and the policy stored in it. */
export class Database {
  private constructor(
    readonly options: DatabaseOptions,
    readonly transactions: Transactions,
    readonly policy: Policy,
  ) {}

  static async open(options: DatabaseOptions): Promise<Database> {
    const transactions = await connect(options.database, { ...options, create: options.migrate });
    try {
      return new Database(options, transactions, await prepare(transactions, options));
    } catch (error) {
      await transactions.driver.close();
      throw error;
    }
  }

  /** Makes sure that erased content is in no side file of a database that we opened. */
  async scrub(): Promise<void> {
    const { driver, compiler, lockTimeoutMs } = this.transactions;
    const deadlineMs = performance.now() + lockTimeoutMs;
    const scrubbed = () =>
      driver.scrub?.().catch((error) => Promise.reject(compiler.engine.explain(error)));
    for (; (await scrubbed()) === false; await pauseBeforeRetry()) {
      if (performance.now() < deadlineMs) continue;
      throw new FoldGateError(
        'BUSY',
        'The rows are erased, but a long read keeps copies of them in the write-ahead log. Erase again when it has ended.',
      );
    }
  }

  close(): Promise<void> {
    return this.transactions.driver.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

async function prepare(transactions: Transactions, options: DatabaseOptions): Promise<Policy> {
  const read = () => transactions.run('snapshot', (session) => new Settings(session).stored());

  let stored = await read();
  if (options.migrate && (stored?.schemaVersion ?? 0) < SCHEMA_VERSION) {
    // Checked first, so that a database which is refused is also left as it was.
    if (stored) assertSamePolicy(stored.policy, options.policy);
    await transactions.run('setUp', (session) => migrate(session, options.policy));
    stored = await read();
  }
  assertCurrentSchema(stored?.schemaVersion ?? 0);

  const { policy } = stored!;
  assertSamePolicy(policy, options.policy);
  return Object.freeze({ ...policy, prior: Object.freeze(policy.prior) });
}
