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

export function isPgPool(value: unknown): value is PgPool {
  const { connect, totalCount } = Object(value) as Record<string, unknown>;
  return typeof connect === 'function' && typeof totalCount === 'number';
}
