import type { PolicyOptions } from '../domain/gate/policy';
import type { Clock } from '../domain/ports/clock';
import type { Observer } from '../domain/ports/observer';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';

export interface FoldGateOptions {
  /** A file path, `':memory:'`, a `postgres://` URL, or the host's own Kysely instance. */
  database: string | { kysely: HostKysely; engine: 'sqlite' | 'postgres' };
  /** The PostgreSQL schema that holds the tables. */
  schema?: string;
  /** Whether concurrent calls share commits. Default true, and false for `':memory:'`. */
  writerQueue?: boolean;
  /** Stored when the database is created. After that, a stated value must equal the stored one: see `setPolicy`. */
  policy?: PolicyOptions;
  clock?: Clock;
  /** Default true. False only checks the schema version, and never creates a file. */
  migrate?: boolean;
  /** `'normal'` can lose the last commits if the machine fails. Default `'full'`. */
  durability?: 'full' | 'normal';
  /** How long a call waits for a lock before it fails with `BUSY`. Default 5000. */
  lockTimeoutMs?: number;
  observer?: Observer;
}
