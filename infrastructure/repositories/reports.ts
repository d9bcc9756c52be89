import { sql, type Expression, type SqlBool } from 'kysely';
import type { Signal } from '../../domain/gate/signal';
import type { Cursor } from '../../domain/ports/page';
import type { ReportReader } from '../../domain/ports/report-reader';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { query } from '../sql/statements';
import { keyPart, LOG, matchingEvents } from './log-queries';
import { hasSignal, IS_CLAMPED } from './log-rows';
import { mapPage, pageOf, type Span } from './pages';
import { hasServe, matchingRequests, REQUESTS } from './request-rows';

const IS_USED = sql<SqlBool>`(click = 'used' or grade = 'used')`;

const countWith = (compiler: Compiler, serve: Expression<SqlBool>) =>
  sql`count(case when ${hasServe(compiler, serve)} then 1 end)`;

/** A vote on an answer is stored once for each of its targets, so voters are counted, not rows. */
function sumOfVoters(compiler: Compiler, signals: Signal[]) {
  return sql`sum(${compiler.db
    .selectFrom('foldgate_votes')
    .select(({ fn }) => fn.count('voter_id').distinct().as('voters'))
    .where('request_id', '=', sql.ref<string>(`${REQUESTS}.id`))
    .where(hasSignal(signals))
    .where(keyPart(compiler, 'namespace'), '=', sql.ref<string>(`${REQUESTS}.namespace`))})`;
}

export class Reports implements ReportReader {
  constructor(private readonly session: Session) {}

  async variants(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) =>
        matchingRequests(compiler, filter, span)
          .select([
            'variant',
            sql`count(*)`.as('requests'),
            countWith(compiler, IS_USED).as('used'),
            countWith(compiler, sql`${IS_USED} and position = 1`).as('first_used'),
            sumOfVoters(compiler, ['explicit_positive']).as('up'),
            sumOfVoters(compiler, ['explicit_negative', 'correction']).as('down'),
          ])
          .groupBy('variant'),
      );
    // A host's driver may give these as text.
    return mapPage(await pageOf(this.session, REQUESTS, cursor, read), (row) => ({
      variant: row.variant,
      requests: Number(row.requests),
      used: Number(row.used),
      firstUsed: Number(row.first_used),
      up: Number(row.up),
      down: Number(row.down),
    }));
  }

  async clamped(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) =>
        matchingEvents(compiler, filter, span)
          .clearOrderBy()
          .select(['actor_id', sql<number>`count(*)`.as('count')])
          .where(IS_CLAMPED)
          // Adding '' hides the actor's index, or a planner might read all of it for one span.
          .where(sql`actor_id || ''`, 'is not', null)
          .groupBy('actor_id'),
      );
    return mapPage(await pageOf(this.session, LOG, cursor, read), (row) => ({
      actorId: row.actor_id!,
      clamped: row.count,
    }));
  }
}
