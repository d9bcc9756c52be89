import { sql, type SqlBool } from 'kysely';
import { queryIdentity, type EventQuery } from '../../domain/gate/feedback-event';
import type { QueryRepository } from '../../domain/ports/request-repositories';
import type { Compiler } from '../sql/compiler';
import { reservation } from '../sql/reservation';
import type { Session } from '../sql/session';
import { bySeq, lookup } from '../sql/statements';
import { insert, removal } from '../sql/writes';

const TABLE = 'foldgate_queries';

/** The query that the outer row refers to. */
export const queryOfRow = ({ db }: Compiler) =>
  db.selectFrom(`${TABLE} as asked`).where('asked.seq', '=', sql.ref<number>('query_seq'));

export const queryColumns = (compiler: Compiler) =>
  [
    queryOfRow(compiler).select('asked.query').as('query'),
    queryOfRow(compiler).select('asked.sketch').as('sketch'),
  ] as const;
export const questionOfRow = (compiler: Compiler) => queryOfRow(compiler).select('asked.question');

export function isUnusedQuery(compiler: Compiler) {
  const isUnusedBy = (table: string) =>
    sql`not ${compiler.engine.planner.hasRow(compiler.table(table), sql`query_seq = ${sql.ref(`${TABLE}.seq`)}`)}`;
  return sql<SqlBool>`${isUnusedBy('foldgate_requests')} and ${isUnusedBy('foldgate_events')}`;
}

const insertQueries = insert(TABLE, ['seq', 'query', 'question', 'sketch']);
const reserveSeqs = reservation(TABLE);
const lockQueries = lookup(TABLE, ['seq'], (queries) => queries.select('seq'), { lock: 'always' });
const removeUnused = removal(TABLE, ['seq'], [], isUnusedQuery);

export class Queries implements QueryRepository {
  constructor(private readonly session: Session) {}

  reserve(count: number): Promise<number[]> {
    return reserveSeqs(this.session, count);
  }

  add(queries: readonly EventQuery[], reserved: readonly number[]) {
    const queryIds = new Map<string, number>();
    const rows = queries.flatMap((query) => {
      const [identity, seq] = [queryIdentity(query), reserved[queryIds.size]!];
      if (queryIds.has(identity)) return [];
      queryIds.set(identity, seq);
      return { seq, query: query.text!, question: query.question, sketch: query.sketch ?? null };
    });
    return this.session.write(insertQueries(rows)).then(() => queryIds);
  }

  async release(queryIds: readonly number[]): Promise<void> {
    const queries = bySeq([...new Set(queryIds)]);
    // Without the lock, two jobs could each keep a query because the other's rows still seem to use it.
    await Promise.all([
      this.session.write(lockQueries(queries)),
      this.session.write(removeUnused(queries)),
    ]);
  }
}
