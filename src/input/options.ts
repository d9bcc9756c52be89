import type { z } from 'zod';
import type { DatabaseOptions } from '../../infrastructure/database/database';
import { isKysely } from '../../infrastructure/engines/host/host-kysely';
import { isInMemory, locationProblem, type Location } from '../../infrastructure/engines/location';
import { isPgPool } from '../../infrastructure/engines/postgres/host-pg';
import { DEFAULT_LOCK_TIMEOUT_MS } from '../../infrastructure/sql/transactions';
import type { FoldGateOptions } from '../options';
import { checked, expected, fields, parse } from './parse';
import { flag, hasMethod, numberWhere, oneOf, positive, timeout } from './values';

/** No message repeats the value, since it may hold a password. */
export const location = checked<Location>((value) => {
  const forms = "a file path, ':memory:', a postgres:// URL, { pool } or { kysely, engine }";
  if (typeof value === 'string') return locationProblem(value, forms);
  const { pool, ...notPool } = Object(value) as Record<string, unknown>;
  if (pool !== undefined)
    return isPgPool(pool) ? unknownField(notPool) : 'needs a pool that is a pg.Pool';
  const { kysely, engine, ...others } = notPool;
  if (!isKysely(kysely)) return `must be ${forms}. A raw driver handle cannot be shared safely`;
  if (kysely.isTransaction)
    return 'is a transaction. Give the root Kysely instance, and call within(trx)';
  if (engine !== 'sqlite' && engine !== 'postgres')
    return "needs an engine of 'sqlite' or 'postgres'";
  return unknownField(others);
});

function unknownField(rest: object): string | undefined {
  const [name] = Object.keys(rest);
  return name === undefined ? undefined : `has the unknown field ${JSON.stringify(name)}`;
}

export const schemaName = checked<string>((value) =>
  typeof value === 'string' && /^[\w-]{1,63}$/.test(value)
    ? undefined
    : expected('up to 63 letters, digits, "_" and "-"', value),
).optional();

export const policy = fields({
  implicitWeight: positive,
  explicitWeight: positive,
  correctionWeight: positive,
  halfLifeMs: positive,
  actorShare: numberWhere('a number above 0, up to 1', (share) => share > 0 && share <= 1),
  prior: fields({ alpha: positive, beta: positive }).partial(),
})
  .partial()
  .default({});

const schema = fields({
  database: location,
  schema: schemaName,
  writerQueue: flag.optional(),
  policy,
  migrate: flag.default(true),
  durability: oneOf(['full', 'normal']).default('full'),
  lockTimeoutMs: timeout.default(DEFAULT_LOCK_TIMEOUT_MS),
  clock: checked<FoldGateOptions['clock']>((value) =>
    hasMethod(value, 'now') ? undefined : 'must have a now() method',
  ).optional(),
  observer: checked<FoldGateOptions['observer']>((value) =>
    ['onOutcomes', 'onBatch', 'onError'].some((name) => hasMethod(value, name))
      ? undefined
      : 'must have an onOutcomes, an onBatch or an onError method',
  ).optional(),
}) satisfies z.ZodType<DatabaseOptions>;

export function parseOptions(options: FoldGateOptions) {
  const { writerQueue, clock, observer, ...database } = parse(
    schema,
    options,
    ['options'],
    'INVALID_CONFIG',
  );
  return {
    database,
    writerQueue: writerQueue ?? !isInMemory(database.database),
    clock: clock ?? { now: () => Date.now() },
    observer,
  };
}
