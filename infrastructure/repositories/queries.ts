import { sql, type SqlBool } from 'kysely';
import type { QueryRepository } from '../../domain/ports/request-repositories';
import type { Question } from '../../domain/questions/question';
import type { Compiler } from '../sql/compiler';
import { reservation } from '../sql/reservation';
import type { Session } from '../sql/session';
import { bySeq, lookup } from '../sql/statements';
import { insert, removal } from '../sql/writes';

const TABLE = 'foldgate_queries';

/** The query that the outer row refers to. */
export const queryOfRow = ({ db }: Compiler) =>
  db.selectFrom(`${TABLE} as asked`).where('asked.seq', '=', sql.ref<number>('query_seq'));

export const queryText = (compiler: Compiler) => queryOfRow(compiler).select('asked.query');
export const questionOfRow = (compiler: Compiler) => queryOfRow(compiler).select('asked.question');

export function isUnusedQuery(compiler: Compiler) {
  const isUnusedBy = (table: string) =>
    sql`not ${compiler.engine.planner.hasRow(compiler.table(table), sql`query_seq = ${sql.ref(`${TABLE}.seq`)}`)}`;
  return sql<SqlBool>`${isUnusedBy('foldgate_requests')} and ${isUnusedBy('foldgate_events')}`;
}

const insertQueries = insert(TABLE, ['seq', 'query', 'question']);
const reserveSeqs = reservation(TABLE);
const lockQueries = lookup(TABLE, ['seq'], (queries) => queries.select('seq'), { lock: 'always' });
const removeUnused = removal(TABLE, ['seq'], [], isUnusedQuery);

export class Queries implements QueryRepository {
  constructor(private readonly session: Session) {}

  reserve(count: number): Promise<number[]> {
    return reserveSeqs(this.session, count);
  }

  add(questionByText: ReadonlyMap<string, Question>, reserved: readonly number[]) {
    const rows = Array.from(questionByText, ([query, question], index) => ({
      seq: reserved[index]!,
      query,
      question,
    }));
    const queryIds = new Map(rows.map(({ query, seq }) => [query, seq]));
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
