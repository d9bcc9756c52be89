interface Runs {
  execute<T>(callback: (db: HostKysely) => Promise<T>): Promise<T>;
}

/** The parts of a Kysely instance or transaction that foldgate uses, so that any version fits. */
export interface HostKysely {
  readonly isTransaction: boolean;
  withoutPlugins(): HostKysely;
  executeQuery(query: never): Promise<{ rows: unknown[] }>;
  connection(): Runs;
  transaction(): Runs & { setIsolationLevel(level: 'read committed' | 'repeatable read'): Runs };
}

export function isKysely(value: unknown): value is HostKysely {
  return typeof (value as Partial<HostKysely> | null | undefined)?.executeQuery === 'function';
}
