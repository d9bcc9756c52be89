import Sqlite from 'better-sqlite3';
import {
  createFoldGate,
  decayedMass,
  DEFAULT_POLICY,
  gateDecision,
  type EventInput,
  type FoldGateOptions,
} from 'foldgate';
import { Kysely, PostgresDialect, sql, SqliteDialect } from 'kysely';
import {
  RateLimiterPostgres,
  RateLimiterSQLite,
  type RateLimiterAbstract,
} from 'rate-limiter-flexible';
import type { Place } from './places';

export interface Writer {
  write(event: EventInput): Promise<unknown>;
  close(): unknown;
}

export type Contender = (place: Place) => Promise<Writer>;

function durableSqlite({ options }: Place): Sqlite.Database {
  return new Sqlite(options.database).exec('pragma journal_mode = wal; pragma synchronous = full');
}

export const foldgate =
  (options?: Partial<FoldGateOptions>): Contender =>
  async (place) => {
    const gate = await createFoldGate({ ...place.options, ...options });
    return { write: (event) => gate.record(event), close: () => gate.close() };
  };

/** It keeps one counter for each key: no log, no deduplication, no posterior. */
export const peer: Contender = async (place) => {
  const sqlite = place.engine === 'sqlite' ? durableSqlite(place) : undefined;
  const options = {
    tableName: 'limits',
    points: 1e9,
    duration: 86_400,
    clearExpiredByTimeout: false,
  };
  const limiter = await new Promise<RateLimiterAbstract>((resolve, reject) => {
    const onReady = (error?: Error) => (error ? reject(error) : resolve(made));
    const made: RateLimiterAbstract = sqlite
      ? new RateLimiterSQLite(
          { ...options, storeClient: sqlite, storeType: 'better-sqlite3' },
          onReady,
        )
      : new RateLimiterPostgres({ ...options, storeClient: place.pool }, onReady);
  });
  return {
    write: ({ namespace = '', targetId }) => limiter.consume(namespace + targetId),
    close: () => sqlite?.close(),
  };
};

interface LiteralTables {
  mass: { target: string; mass: number; clock: number };
  log: { target: string; weight: number; at: number };
}

/** The gate without batching: one transaction for each event, through ordinary Kysely. */
export const literal: Contender = async (place) => {
  const sqlite = place.engine === 'sqlite' ? durableSqlite(place) : undefined;
  const db = new Kysely<LiteralTables>({
    dialect: sqlite
      ? new SqliteDialect({ database: sqlite })
      : new PostgresDialect({ pool: place.pool }),
  });
  await sql`create table mass (target text primary key, mass float8, clock float8)`.execute(db);
  await sql`create table log (target text, weight float8, at float8)`.execute(db);
  await sql`create index log_target on log (target)`.execute(db);

  const write = ({ targetId: target }: EventInput) =>
    db.connection().execute(async (connection) => {
      const at = Date.now();
      await sql.raw(sqlite ? 'begin immediate' : 'begin').execute(connection);
      const upsert = (mass: number) =>
        connection.insertInto('mass').values({ target, mass, clock: at });
      const row = sqlite
        ? await connection
            .selectFrom('mass')
            .selectAll()
            .where('target', '=', target)
            .executeTakeFirst()
        : await upsert(0)
            .onConflict((on) => on.column('target').doUpdateSet({ target }))
            .returningAll()
            .executeTakeFirst();
      const before = row ? decayedMass(row.mass, at - row.clock, DEFAULT_POLICY.halfLifeMs) : 0;
      const { effectiveWeight: weight } = gateDecision(before, DEFAULT_POLICY.implicitWeight);
      await upsert(before + weight)
        .onConflict((on) => on.column('target').doUpdateSet({ mass: before + weight, clock: at }))
        .execute();
      await connection.insertInto('log').values({ target, weight, at }).execute();
      await sql`commit`.execute(connection);
    });
  return { write, close: () => sqlite?.close() };
};

/** No gate and no index: the raw driver appends a log row for each caller, in shared commits. */
export const limit: Contender = async (place) => {
  const db = durableSqlite(place).exec(
    'create table log (target text, signal text, weight real, at integer)',
  );
  const insert = db.prepare('insert into log values (?, ?, 0.1, ?)');
  const append = db.transaction((events: EventInput[]) =>
    events.forEach((event) => insert.run(event.targetId, event.signal, Date.now())),
  );
  const waiting: EventInput[] = [];
  let commit: Promise<void>;
  return {
    write(event) {
      if (waiting.push(event) === 1)
        commit = new Promise(setImmediate).then(() => append(waiting.splice(0)));
      return commit;
    },
    close: () => db.close(),
  };
};
