import { FoldGateError } from '../../domain/fold-gate-error';
import { assertSamePolicy, type Policy, type PolicyOptions } from '../../domain/gate/policy';
import { Settings } from '../repositories/settings';
import type { Durability } from '../sql/connection';
import { AUTOCOMMIT, WRITE } from '../sql/frames';
import { Transactions } from '../sql/transactions';
import { builderFor, connect, engineOf, type Location } from './location';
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
    const builder = builderFor(engineOf(options.database), options.schema);
    const source = await connect(options.database, builder, {
      durability: options.durability,
      create: options.migrate,
    });
    const transactions = new Transactions(source, builder, options.lockTimeoutMs);
    try {
      return new Database(options, transactions, await prepare(transactions, options));
    } catch (error) {
      await source.close();
      throw error;
    }
  }

  /** Makes sure that erased content is in no side file of a database that we opened. */
  async scrub(): Promise<void> {
    const { scrub } = this.transactions.builder.engine.schema;
    if (!scrub || typeof this.options.database !== 'string') return;
    await this.transactions.run(AUTOCOMMIT, async (session) => {
      const [result] = await session.run(scrub);
      if (result?.[0] === 0) return;
      throw new FoldGateError(
        'BUSY',
        'The rows are erased, but a long read keeps copies of them in the write-ahead log. Erase again when it has ended.',
      );
    });
  }

  close(): Promise<void> {
    return this.transactions.source.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

async function prepare(transactions: Transactions, options: DatabaseOptions): Promise<Policy> {
  const settings = <T>(read: (settings: Settings) => Promise<T>) =>
    transactions.run(AUTOCOMMIT, (session) => read(new Settings(session)));

  const found = await settings((stored) => stored.schemaVersion());
  const needsMigration = options.migrate && found < SCHEMA_VERSION;
  // Checked first, so that a database which is refused is also left as it was.
  if (!needsMigration) assertCurrentSchema(found);
  if (typeof options.database === 'string') {
    for (const statement of transactions.builder.engine.schema.adopt) {
      await transactions.run(AUTOCOMMIT, (session) => session.run(statement));
    }
  }
  if (needsMigration) {
    await transactions.run(WRITE, (session) => migrate(session, options.policy));
    assertCurrentSchema(await settings((stored) => stored.schemaVersion()));
  }

  const policy = await settings((stored) => stored.policy());
  assertSamePolicy(policy, options.policy);
  return Object.freeze({ ...policy, prior: Object.freeze(policy.prior) });
}
