import type { PolicyOptions } from '../domain/gate/policy';
import type { Clock } from '../domain/ports/clock';
import type { Observer } from '../domain/ports/observer';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';
import type { PgPool } from '../infrastructure/engines/postgres/host-pg';

export interface FoldGateOptions {
  /** A file path, `':memory:'`, a `postgres://` URL, or the host's own `pg` pool or Kysely instance. */
  database: string | { pool: PgPool } | { kysely: HostKysely; engine: 'sqlite' | 'postgres' };
  /** The PostgreSQL schema that holds the tables. */
  schema?: string | undefined;
  /** Whether concurrent calls share commits. Default true, and false for `':memory:'`. */
  writerQueue?: boolean | undefined;
  /** Stored when the database is created. After that, a stated value must equal the stored one: see `setPolicy`. */
  policy?: PolicyOptions | undefined;
  clock?: Clock | undefined;
  /** Default true. False only checks the schema version, and never creates a file. */
  migrate?: boolean | undefined;
  /** `'normal'` can lose the last commits if the machine fails. Default `'full'`. */
  durability?: 'full' | 'normal' | undefined;
  /** How long a call waits for a lock before it fails with `BUSY`. Default 5000. */
  lockTimeoutMs?: number | undefined;
  observer?: Observer | undefined;
}
