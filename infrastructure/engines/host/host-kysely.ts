/** The parts of a Kysely instance or transaction that foldgate uses, so that any version fits. */
export interface HostKysely {
  readonly isTransaction: boolean;
  withoutPlugins(): HostKysely;
  executeQuery(query: never): Promise<{ rows: unknown[]; insertId?: bigint }>;
  connection(): { execute<T>(callback: (db: HostKysely) => Promise<T>): Promise<T> };
}
