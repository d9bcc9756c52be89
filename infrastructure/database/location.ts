import { FoldGateError } from '../../domain/fold-gate-error';
import { HostConnections } from '../engines/host/connections';
import type { HostKysely } from '../engines/host/host-kysely';
import { PostgresConnections } from '../engines/postgres/connections';
import { postgres } from '../engines/postgres/engine';
import { IN_MEMORY, SqliteConnections } from '../engines/sqlite/connections';
import { sqlite } from '../engines/sqlite/engine';
import type { ConnectionSource, Durability } from '../sql/connection';
import type { EngineName } from '../sql/engine';
import { SqlBuilder } from '../sql/sql-builder';

export type Location = string | { readonly kysely: HostKysely; readonly engine: EngineName };

export function engineOf(location: Location): EngineName {
  if (typeof location !== 'string') return location.engine;
  return /^postgres(ql)?:\/\//i.test(location) ? 'postgres' : 'sqlite';
}

export function isSqliteFile(location: Location): location is string {
  return typeof location === 'string' && location !== IN_MEMORY && engineOf(location) === 'sqlite';
}

export function builderFor(engine: EngineName, schema: string | undefined): SqlBuilder {
  if (engine === 'sqlite' && schema !== undefined) {
    throw new FoldGateError('INVALID_CONFIG', 'schema is for PostgreSQL. Leave it out on SQLite.');
  }
  return new SqlBuilder({ sqlite, postgres }[engine], schema);
}

export async function connect(
  location: Location,
  { engine }: SqlBuilder,
  options: { durability: Durability; create: boolean },
): Promise<ConnectionSource> {
  if (typeof location !== 'string') return new HostConnections(location.kysely, engine);
  return engine === postgres
    ? PostgresConnections.open(location, options.durability)
    : new SqliteConnections(location, options);
}
