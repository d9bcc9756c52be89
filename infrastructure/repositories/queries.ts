import { sql, type SqlBool } from 'kysely';
import type { QueryRepository } from '../../domain/ports/request-repositories';
import type { Question } from '../../domain/questions/question';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { bySeq, lookup } from '../sql/statements';
import { insertNumbered, removal } from '../sql/writes';
import { hasRow } from './pages';

const TABLE = 'foldgate_queries';

/** The query that the outer row refers to. */
export const queryOfRow = ({ db }: Compiler) =>
  db.selectFrom(`${TABLE} as asked`).where('asked.seq', '=', sql.ref<number>('query_seq'));

export const queryText = (compiler: Compiler) => queryOfRow(compiler).select('asked.query');
export const questionOfRow = (compiler: Compiler) => queryOfRow(compiler).select('asked.question');

export function isUnusedQuery(compiler: Compiler) {
  const isUnusedBy = (table: string) =>
    sql`not ${hasRow(compiler.table(table), sql`query_seq = ${sql.ref(`${TABLE}.seq`)}`)}`;
  return sql<SqlBool>`${isUnusedBy('foldgate_requests')} and ${isUnusedBy('foldgate_events')}`;
}

const insertQueries = insertNumbered(TABLE, ['query', 'question']);
const lockQueries = lookup(TABLE, ['seq'], (queries) => queries.select('seq'), { lock: true });
const removeUnused = removal(TABLE, ['seq'], ['seq'], isUnusedQuery);

export class Queries implements QueryRepository {
  constructor(private readonly session: Session) {}

  async add(questionByText: ReadonlyMap<string, Question>) {
    const rows = Array.from(questionByText, ([query, question]) => ({ query, question }));
    const added = await this.session.send(insertQueries(rows));
    return new Map(added.map(({ seq }, index) => [rows[index]!.query, seq]));
  }

  async release(queryIds: readonly number[]): Promise<void> {
    const queries = bySeq([...new Set(queryIds)]);
    // Without the lock, two jobs could each see the other's rows as still using a query.
    await Promise.all([
      this.session.send(lockQueries(queries)),
      this.session.send(removeUnused(queries)),
    ]);
  }
}
