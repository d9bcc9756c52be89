import { FoldGateError } from '../../../domain/fold-gate-error';

// The parts of a host's `pg` objects that foldgate uses, so that its types need not be installed.

export interface PgClient {
  query(config: never): unknown;
  escapeIdentifier(name: string): string;
}

export interface PgPool {
  readonly totalCount: number;
  connect(): Promise<PgClient>;
}

export function isPgClient(value: unknown): value is PgClient {
  const { query, escapeIdentifier } = Object(value) as Record<string, unknown>;
  return typeof query === 'function' && typeof escapeIdentifier === 'function';
}

/** foldgate writes to the protocol's connection, which pg-native keeps to itself. */
export function assertNotNative(client: PgClient): void {
  if ('connection' in client) return;
  throw new FoldGateError(
    'INVALID_CONFIG',
    'pg-native is not supported. Use the Pool or Client of pg itself, or give foldgate a URL.',
  );
}

export function isPgPool(value: unknown): value is PgPool {
  const { connect, totalCount } = Object(value) as Record<string, unknown>;
  return typeof connect === 'function' && typeof totalCount === 'number';
}
