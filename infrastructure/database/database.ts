import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import { assertSamePolicy, type PolicyOptions } from '../../domain/gate/policy';
import { connect, type Location } from '../engines/location';
import { Settings } from '../repositories/settings';
import type { Durability } from '../sql/driver';
import { query } from '../sql/statements';
import type { Transactions } from '../sql/transactions';
import { assertCurrentSchema, isUnfinished, migrate, SCHEMA_VERSION } from './migrator';

export interface DatabaseOptions {
  readonly database: Location;
  readonly schema?: string;
  readonly policy: PolicyOptions;
  readonly migrate: boolean;
  readonly durability: Durability;
  readonly lockTimeoutMs: number;
}

/** An open database with the current schema. */
export class Database {
  private constructor(
    readonly options: DatabaseOptions,
    readonly transactions: Transactions,
  ) {}

  static async open(options: DatabaseOptions): Promise<Database> {
    const transactions = connect(options.database, { ...options, create: options.migrate });
    try {
      await despiteMigration(transactions, () => prepare(transactions, options));
      return new Database(options, transactions);
    } catch (error) {
      await transactions.driver.close();
      throw error;
    }
  }

  /** Makes sure that erased content is in no file of a database that we opened. */
  async scrub(): Promise<void> {
    const { transactions } = this;
    const explained = (error: unknown) =>
      Promise.reject(transactions.compiler.engine.explain(error));
    try {
      await transactions.driver.scrub?.((step) =>
        transactions.whileBusy(() => step().catch(explained)),
      );
    } catch (error) {
      const { code, message, retryable } = error as FoldGateError;
      const reason = code === 'BUSY' ? 'A long read or write is in the way.' : message;
      throw new FoldGateError(
        code,
        `The rows are erased, but copies of them may still be in the database's files. ${reason} Erase again to clear them.`,
        { cause: error, retryable },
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

/** Tries again for as long as another process migrates, and once more, in case it has just finished. */
async function despiteMigration(transactions: Transactions, attempt: () => Promise<void>) {
  const { findMigration } = transactions.compiler.engine.schema;
  for (let mayBeMigrating = true; ;) {
    try {
      return await attempt();
    } catch (error) {
      if (!findMigration || !mayBeMigrating || !hasCode(error, 'BUSY')) throw error;
      const found = await transactions.run('read', (session) =>
        session.send(query(() => findMigration)),
      );
      mayBeMigrating = found.length > 0;
    }
  }
}

async function prepare(transactions: Transactions, options: DatabaseOptions): Promise<void> {
  const read = () =>
    transactions.run('snapshot', async (session) => {
      const stored = await new Settings(session).stored();
      return (
        stored && { ...stored, isUnfinished: await isUnfinished(session, stored.schemaVersion) }
      );
    });

  let stored = await read();
  // Finishing a migration that was run as SQL changes only rows, so it is done even with `migrate: false`.
  if (stored?.isUnfinished || (options.migrate && (stored?.schemaVersion ?? 0) < SCHEMA_VERSION)) {
    // Checked first, so that a database which is refused is also left as it was.
    if (stored) assertSamePolicy(stored.policy, options.policy);
    await transactions.run('setUp', (session) => migrate(session, options.policy));
    stored = await read();
  }
  assertCurrentSchema(stored?.schemaVersion ?? 0);
  assertSamePolicy(stored!.policy, options.policy);
}
