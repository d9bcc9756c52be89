import type { Kysely } from 'kysely';
import { FoldGateError } from '../../domain/fold-gate-error';
import { quoted } from '../../domain/quoted';
import { Compiler } from '../sql/compiler';
import type { Driver, Durability } from '../sql/driver';
import type { Tables } from '../sql/tables';
import { Transactions } from '../sql/transactions';
import { engineOf, type EngineName } from './engine-name';
import { HostConnection } from './host/connection';
import { isKysely, type HostKysely } from './host/host-kysely';
import { HostInstanceDriver } from './host/instance-driver';
import { HostTransactionDriver } from './host/transaction-driver';
import { ClientConnection } from './postgres/connection';
import { PostgresDriver } from './postgres/driver';
import { postgres } from './postgres/engine';
import { assertNotNative, isPgClient, type PgClient, type PgPool } from './postgres/host-pg';
import { hostPool, ownPool } from './postgres/pools';
import { IN_MEMORY, SqliteDriver } from './sqlite/driver';
import { sqlite } from './sqlite/engine';

export type Location =
  string | { readonly pool: PgPool } | { readonly kysely: HostKysely; readonly engine: EngineName };

/** Another scheme, a mistyped URL or a keyword string would otherwise become a file's name. */
const CONNECTION_STRING = /^\s*[a-z][a-z0-9+.:-]+:\/|\bpassword\s*=|:[^/\\]*@/i;
const FILE_URL = /^\s*(file|sqlite3?):/i;

/** What keeps a text from naming a database. It never repeats the text, which may hold a password. */
export function locationProblem(text: string, forms: string): string | undefined {
  if (engineOf(text) === 'postgres') return undefined;
  if (FILE_URL.test(text))
    return 'is a URL of a file. Give the path alone, with no scheme before it';
  const isPath = text.trim() !== '' && !text.includes('\0') && !CONNECTION_STRING.test(text);
  return isPath ? undefined : `must be ${forms}`;
}

export const isInMemory = (location: Location) => location === IN_MEMORY;

/** Whether a gate holds just one connection, and a second can be opened beside it. */
export function needsSecondConnection(location: Location): boolean {
  return typeof location === 'string' && !isInMemory(location) && engineOf(location) === 'sqlite';
}

export function compilerFor(engine: EngineName, schema: string | undefined): Compiler {
  if (engine === 'sqlite' && schema !== undefined) {
    throw new FoldGateError('INVALID_CONFIG', 'schema is for PostgreSQL. Leave it out on SQLite.');
  }
  return new Compiler({ sqlite, postgres }[engine], schema);
}

export function connect(
  location: Location,
  options: { schema?: string; durability: Durability; create: boolean; lockTimeoutMs: number },
): Transactions {
  const { schema, durability, lockTimeoutMs } = options;
  if (typeof location !== 'string' && 'kysely' in location) {
    const compiler = compilerFor(location.engine, schema);
    if (schema === undefined) assertNoSchemaOn(location.kysely);
    return onHost(location.kysely, { compiler, lockTimeoutMs });
  }
  if (typeof location === 'string' && engineOf(location) === 'sqlite') {
    const compiler = compilerFor('sqlite', schema);
    return new Transactions(new SqliteDriver(location, options), compiler, lockTimeoutMs);
  }
  const clients =
    typeof location === 'string' ? ownPool(location) : hostPool(location.pool, lockTimeoutMs);
  return new Transactions(
    new PostgresDriver(clients, durability),
    compilerFor('postgres', schema),
    lockTimeoutMs,
  );
}

/** Whether a gate can work inside this. */
export function isHostTransaction(value: unknown, { engine }: Compiler): boolean {
  return isKysely(value) ? value.isTransaction : engine === postgres && isPgClient(value);
}

/** `host` is the host's Kysely instance, one of its transactions, or a client inside one. */
export function onHost(
  host: HostKysely | PgClient,
  {
    compiler,
    lockTimeoutMs,
    knownPolicy,
  }: Pick<Transactions, 'compiler' | 'lockTimeoutMs'> & Partial<Transactions>,
): Transactions {
  const { engine } = compiler;
  let driver: Driver;
  if (!isKysely(host)) {
    assertNotNative(host);
    driver = new HostTransactionDriver(new ClientConnection(host), engine);
  } else if (!host.isTransaction) driver = new HostInstanceDriver(host, engine, lockTimeoutMs);
  else driver = new HostTransactionDriver(new HostConnection(host.withoutPlugins()), engine);
  return new Transactions(driver, compiler, lockTimeoutMs, knownPolicy);
}

/** `withSchema` is a plugin, and goes with the others. Following it could hide existing tables. */
function assertNoSchemaOn(db: HostKysely): void {
  const probe = (db as unknown as Kysely<Tables>).selectFrom('foldgate_keys').selectAll();
  const [, schema] = /from "([^"]+)"\./.exec(probe.compile().sql) ?? [];
  if (schema === undefined) return;
  throw new FoldGateError(
    'INVALID_CONFIG',
    `The Kysely instance has withSchema(${quoted(schema)}), which foldgate does not follow. On PostgreSQL, name the schema that holds foldgate's tables in the schema option. Otherwise pass the instance without it.`,
  );
}
