import { sql, type RawBuilder } from 'kysely';
import type { BrokenLink, LinkReader } from '../../domain/ports/feedback-repositories';
import type { Cursor, Page } from '../../domain/ports/page';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { query } from '../sql/statements';
import type { TableName } from '../sql/tables';
import { pageOf, within, type Span } from './pages';
import { isUnusedQuery, queryOfRow, questionOfRow } from './queries';
import { countServes, IS_UNGRADED } from './serves';
import { TRACE_LENGTH } from './traces';

interface Check {
  readonly table: TableName;
  readonly problem: string;
  isBroken(compiler: Compiler): RawBuilder<unknown>;
}

const lacksQuery = (compiler: Compiler) =>
  sql`query_seq is not null and ${queryOfRow(compiler).select('asked.seq')} is null`;

const lacksRequest = (column: string) => (compiler: Compiler) =>
  sql`not ${compiler.engine.planner.hasRow(compiler.table('foldgate_requests'), sql`foldgate_requests.seq = ${sql.ref(column)}`)}`;

const CHECKS: readonly Check[] = [
  {
    table: 'foldgate_events',
    problem: 'has lost its query, or has other words than its query',
    isBroken: (compiler) =>
      sql`query_seq is not null and (${lacksQuery(compiler)} or signal >= 2 and outcome = 0 and weight > 0 and coalesce(question, '') <> ${questionOfRow(compiler)})`,
  },
  {
    table: 'foldgate_events',
    problem: 'has a damaged trace',
    isBroken: () =>
      sql`trace is not null and (length(trace) <> ${sql.lit(TRACE_LENGTH)} or query_seq is null)`,
  },
  { table: 'foldgate_requests', problem: 'has lost its query', isBroken: lacksQuery },
  {
    table: 'foldgate_requests',
    problem: 'has a wrong count of ungraded serves',
    isBroken: (compiler) => sql`ungraded <> ${countServes(compiler, IS_UNGRADED)}`,
  },
  {
    table: 'foldgate_old_serves',
    problem: 'has lost its request',
    isBroken: lacksRequest('request_seq'),
  },
  {
    table: 'foldgate_examples',
    problem: 'has lost its request',
    isBroken: lacksRequest('foldgate_examples.seq'),
  },
  { table: 'foldgate_queries', problem: 'belongs to no request or event', isBroken: isUnusedQuery },
];

/** What a cursor holds: which check the walk is at, and where in its table. */
interface Place {
  readonly check: number;
  readonly inTable?: Cursor;
}

export class Links implements LinkReader {
  constructor(private readonly session: Session) {}

  async page(cursor?: Cursor): Promise<Page<BrokenLink>> {
    const { check, inTable } = (cursor as unknown as Place | undefined) ?? { check: 0 };
    const { table, problem } = CHECKS[check]!;
    const read = (span: Span) =>
      query<{ seq: number }>(
        (compiler) =>
          sql`select seq from ${compiler.table(table)} where ${within(span)} and ${CHECKS[check]!.isBroken(compiler)}`,
      );
    const page = await pageOf(this.session, table, inTable, read);
    const next: Place = page.isLast ? { check: check + 1 } : { check, inTable: page.next };
    return {
      rows: page.rows.map(({ seq }) => ({ message: `row ${seq} of ${table} ${problem}` })),
      next: next as unknown as Cursor,
      isLast: next.check === CHECKS.length,
      done: next.check,
      total: CHECKS.length,
    };
  }
}
