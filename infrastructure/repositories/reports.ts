import { sql, type Expression, type SqlBool } from 'kysely';
import type { Signal } from '../../domain/gate/signal';
import type { Cursor } from '../../domain/ports/page';
import type { ReportReader } from '../../domain/ports/report-reader';
import type { RowFilter } from '../../domain/ports/row-filter';
import { FINGERPRINT_LENGTH, NO_QUESTION } from '../../domain/questions/question';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { keyPart, LOG, matchingEvents } from './log-queries';
import { hasSignal, IS_CLAMPED } from './log-rows';
import { mapPage, pageOf, type Span } from './pages';
import { questionOfRow } from './queries';
import { HOLDOUT_COLUMNS, holdoutIn, matchingRequests, REQUESTS } from './request-rows';
import { countServes, IS_FIRST, IS_USED } from './serves';

const UP: Signal[] = ['explicit_positive'];
const DOWN: Signal[] = ['explicit_negative', 'correction'];

const selectTexts = lookup('foldgate_queries', ['seq'], (queries) =>
  queries.select(['seq', 'query']),
);

/** How many of the requests have such a serve. */
const countWith = (compiler: Compiler, serve: Expression<SqlBool>) =>
  sql`count(case when ${countServes(compiler, serve)} > 0 then 1 end)`;

/** A vote on an answer is stored once for each of its targets, so voters are counted, not rows. */
function voters(compiler: Compiler, signals: Signal[]) {
  return compiler.db
    .selectFrom('foldgate_votes')
    .select(({ fn }) => fn.count('voter_id').distinct().as('voters'))
    .where('request_id', '=', sql.ref<string>(`${REQUESTS}.id`))
    .where(hasSignal(signals))
    .where(keyPart(compiler, 'namespace'), '=', sql.ref<string>(`${REQUESTS}.namespace`));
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
            countWith(compiler, sql`${IS_USED} and ${IS_FIRST}`).as('first_used'),
            sql`sum(${voters(compiler, UP)})`.as('up'),
            sql`sum(${voters(compiler, DOWN)})`.as('down'),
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

  async holdouts(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) => {
        const firstUsed = countServes(compiler, sql`${IS_USED} and ${IS_FIRST}`);
        const ifChanged = <T>(value: Expression<T>) =>
          sql<T | null>`case when changed = 1 then ${value} end`;
        return matchingRequests(compiler, filter, span)
          .select([...HOLDOUT_COLUMNS, sql`count(*)`.as('count')])
          .select(ifChanged(sql.ref<string>('actor_id')).as('actor'))
          .select(ifChanged(firstUsed).as('first_used'))
          .where('holdout', 'is not', null)
          .groupBy([...HOLDOUT_COLUMNS, 'actor', 'first_used']);
      });
    return mapPage(await pageOf(this.session, REQUESTS, cursor, read), (row) => ({
      ...holdoutIn(row)!,
      actorId: row.actor,
      isFirstUsed: Number(row.first_used) > 0,
      count: Number(row.count),
    }));
  }

  async asked(filter: RowFilter, cursor?: Cursor, fingerprints?: string[]) {
    const read = (span: Span) =>
      query((compiler) => {
        const fingerprint = sql<string>`substr(${questionOfRow(compiler)}, 1, ${sql.lit(FINGERPRINT_LENGTH)})`;
        return (
          matchingRequests(compiler, filter, span)
            .select(['query_seq', 'actor_id', fingerprint.as('fingerprint')])
            .select([sql`length(serves)`.as('length'), countServes(compiler, IS_USED).as('used')])
            .select([voters(compiler, UP).as('up'), voters(compiler, DOWN).as('down')])
            .where(compiler.engine.planner.unindexed('query_seq', 'integer'), 'is not', null)
            // A later page is not another asking, and an empty last one is no failure.
            .where('after_seq', 'is', null)
            .$if(fingerprints !== undefined, (rows) => rows.where(fingerprint, 'in', fingerprints!))
            .orderBy('seq')
        );
      });
    const page = await pageOf(this.session, REQUESTS, cursor, read);
    const rows = page.rows.filter(({ fingerprint }) => fingerprint !== NO_QUESTION);
    return mapPage({ ...page, rows }, (row) => ({
      fingerprint: row.fingerprint,
      queryId: row.query_seq!,
      actorId: row.actor_id,
      isEmpty: Number(row.length) === '[]'.length,
      isUsed: Number(row.used) > 0,
      up: Number(row.up),
      down: Number(row.down),
    }));
  }

  async textsOf(queryIds: readonly number[]) {
    const rows = await this.session.send(selectTexts(bySeq(queryIds)));
    return new Map(rows.map(({ seq, query }) => [seq, query]));
  }

  async clamped(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) =>
        matchingEvents(compiler, filter, span)
          .clearOrderBy()
          .select(['actor_id', sql<number>`count(*)`.as('count')])
          .where(IS_CLAMPED)
          .where(compiler.engine.planner.unindexed('actor_id', 'text'), 'is not', null)
          .groupBy('actor_id'),
      );
    return mapPage(await pageOf(this.session, LOG, cursor, read), (row) => ({
      actorId: row.actor_id!,
      clamped: row.count,
    }));
  }
}
