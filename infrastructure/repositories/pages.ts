import { sql, type Expression, type SqlBool } from 'kysely';
import type { Cursor, Page } from '../../domain/ports/page';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { query, type Statement } from '../sql/statements';
import type { TableName } from '../sql/tables';
import { nextTurn } from '../sql/timers';

/** A segment is 4,096 consecutive row numbers. Some indexes lead with it, and a page is at most one. */
export const SEGMENT_BITS = 12;
/** Spelled exactly as in the indexes, or they would not be used. */
export const SEGMENT = sql<number>`(seq >> ${sql.lit(SEGMENT_BITS)})`;

/** Small enough that a page of the largest metadata and queries still fits in memory. */
export const WHOLE_ROWS_PER_PAGE = 512;

/** The rows whose numbers are above `after`, up to and including `through`. */
export interface Span {
  readonly after: number;
  readonly through: number;
}

/** What a cursor holds: the numbers that the walk covers, and how far it has come. */
interface Place {
  readonly start: number;
  readonly after: number;
  readonly end: number;
}

/**
 * Reads the next segment that has any row, so that gaps in the numbers cost nothing. If `read`
 * stops at `limit` rows, in order, the next page goes on behind the last.
 */
export async function pageOf<Row extends object>(
  session: Session,
  table: TableName,
  cursor: Cursor | undefined,
  read: (span: Span) => Statement<Row>,
  { limit = Infinity, segmentBits = SEGMENT_BITS } = {},
): Promise<Page<Row>> {
  const place = cursor as unknown as Place | undefined;
  const from = place?.after ?? 0;
  const [bounds] = await session.send(
    query<{ first: number | null; last: number | null }>((compiler) => {
      const rows = compiler.table(table);
      return sql`select (select min(seq) from ${rows} where seq > ${from}) as first, (select max(seq) from ${rows}) as last`;
    }),
  );
  const first = bounds!.first ?? Infinity;
  const end = place && from < place.end ? place.end : Math.max(from, bounds!.last ?? 0);
  const start = place?.start ?? Math.min(first - 1, end);

  const size = 2 ** segmentBits;
  const through = Math.min(end, (Math.floor(first / size) + 1) * size - 1);
  const rows = first > end ? [] : await session.send(read({ after: first - 1, through }));
  const after = (rows[limit - 1] as { seq: number } | undefined)?.seq ?? through;
  const next = { start, after, end } satisfies Place as unknown as Cursor;
  return { rows, next, isLast: after === end, done: after - start, total: end - start };
}

/** All pages of whole rows, inside one transaction. It lets the host's other work run between them. */
export async function* wholePages<Row extends object>(
  session: Session,
  table: TableName,
  read: (span: Span) => Statement<Row>,
): AsyncGenerator<Page<Row>> {
  let page: Page<Row> | undefined;
  do {
    yield (page = await pageOf(session, table, page?.next, read, { limit: WHOLE_ROWS_PER_PAGE }));
    await nextTurn();
  } while (!page.isLast);
}

export function mapPage<Row, Mapped>(page: Page<Row>, map: (row: Row) => Mapped): Page<Mapped> {
  return { ...page, rows: page.rows.map(map) };
}

/** Adds up whole tables in parts, so that no statement runs long enough to look like a stall. */
export async function totalsOf<Name extends string>(
  session: Session,
  table: TableName,
  filter: RowFilter,
  aggregates: Record<Name, Expression<unknown>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<Expression<unknown>>(aggregates);
  const totals = Object.fromEntries(entries.map(([name]) => [name, 0]));
  const columns = sql.join(
    entries.map(([name, aggregate]) => sql`${aggregate} as ${sql.id(name)}`),
  );
  const read = (span: Span) =>
    query<Record<string, number>>(
      (compiler) =>
        sql`select ${columns} from ${compiler.table(table)} where ${matches(compiler, filter, span)}`,
    );
  let page: Page<Record<string, number>> | undefined;
  do {
    page = await pageOf(session, table, page?.next, read, { segmentBits: 18 });
    for (const [name, value] of Object.entries(page.rows[0] ?? {})) totals[name]! += Number(value);
  } while (!page.isLast);
  return totals as Record<Name, number>;
}

export function within(span: Span, column = 'seq'): Expression<SqlBool> {
  return sql`${sql.ref(column)} > ${span.after} and ${sql.ref(column)} <= ${span.through}`;
}

/** Lets a condition on the key or the actor use its index, for a span within one segment. */
export function inSegmentOf(span: Span): Expression<SqlBool> {
  return sql`${SEGMENT} = ${Math.floor(span.through / 2 ** SEGMENT_BITS)}`;
}

/** The rows of `span` that match, in a table that has a column for each condition given. */
export function matches({ engine }: Compiler, filter: RowFilter, span: Span): Expression<SqlBool> {
  const { namespace, profileId, targetId, actorId, askerId, sinceMs, beforeMs } = filter;
  const conditions = [within(span)];
  const parts = { namespace, profile_id: profileId, target_id: targetId };
  // Through these columns' index, each span would read the whole namespace.
  for (const [column, value] of Object.entries(parts))
    if (value !== undefined)
      conditions.push(sql`${engine.planner.unindexed(column, 'text')} = ${value}`);
  if (actorId !== undefined) conditions.push(sql`${inSegmentOf(span)} and actor_id = ${actorId}`);
  if (askerId !== undefined) conditions.push(sql`${inSegmentOf(span)} and asker_id = ${askerId}`);
  if (sinceMs !== undefined) conditions.push(sql`at_ms >= ${sinceMs}`);
  if (beforeMs !== undefined) conditions.push(sql`at_ms < ${beforeMs}`);
  return sql`${sql.join(conditions, sql` and `)}`;
}
