export type EngineName = 'sqlite' | 'postgres';

/** The engine for a path or a URL. */
export function engineOf(database: string): EngineName {
  return /^postgres(ql)?:\/\//i.test(database) ? 'postgres' : 'sqlite';
}
