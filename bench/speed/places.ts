import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'pg';

export type Engine = 'sqlite' | 'postgres';

export interface Settings {
  readonly isQuick: boolean;
  readonly seed: number;
  readonly engines: readonly Engine[];
  readonly postgresUrl: string | undefined;
}

/** A scratch folder, and an empty SQLite file in it or an empty PostgreSQL schema. */
export interface Place extends AsyncDisposable {
  readonly engine: Engine;
  readonly folder: string;
  readonly options: { database: string; schema?: string };
  /** For PostgreSQL: a pool of the default size on the place's schema. */
  readonly pool: Pool;
}

export async function newPlace(engine: Engine, { postgresUrl }: Settings): Promise<Place> {
  const folder = mkdtempSync(join(tmpdir(), 'foldgate-bench-'));
  const schema = engine === 'postgres' ? `bench_${randomUUID().slice(0, 8)}` : undefined;
  const pool = new Pool({
    connectionString: postgresUrl,
    options: `-c search_path=${schema} -c synchronous_commit=on`,
  });
  if (schema) await pool.query(`create schema ${schema}`);
  return {
    engine,
    folder,
    pool,
    options: schema ? { database: postgresUrl!, schema } : { database: join(folder, 'bench.db') },
    async [Symbol.asyncDispose]() {
      if (schema) await pool.query(`drop schema ${schema} cascade`);
      await pool.end();
      rmSync(folder, { recursive: true });
    },
  };
}
