import { sql, type Expression, type SqlBool } from 'kysely';
import type { RowFilter } from '../../domain/upkeep/row-filter';
import { SEGMENT_BITS, segmentOf, type Span } from '../../domain/upkeep/span';
import type { Session } from '../sql/session';
import type { TableName } from '../sql/tables';

/** Spelled exactly as in the indexes, or they would not be used. */
export const SEGMENT = sql<number>`(seq >> ${sql.lit(SEGMENT_BITS)})`;

export function within(span: Span, column = 'seq'): Expression<SqlBool> {
  return sql`${sql.ref(column)} > ${span.after} and ${sql.ref(column)} <= ${span.through}`;
}

/** Lets a condition on the key or the actor use its index, for a span within one segment. */
export function inSegmentOf(span: Span): Expression<SqlBool> {
  return sql`${SEGMENT} = ${segmentOf(span.through)}`;
}

/** The rows of `span` that match, in a table that has a column for each condition given. */
export function matches(filter: RowFilter, span: Span): Expression<SqlBool> {
  const { namespace, profileId, targetId, actorId, beforeMs } = filter;
  const conditions = [within(span)];
  if (namespace !== undefined) conditions.push(equals('namespace', namespace));
  if (profileId !== undefined) conditions.push(equals('profile_id', profileId));
  if (targetId !== undefined) conditions.push(equals('target_id', targetId));
  if (actorId !== undefined) conditions.push(sql`${inSegmentOf(span)} and actor_id = ${actorId}`);
  if (beforeMs !== undefined) conditions.push(sql`at_ms < ${beforeMs}`);
  return sql`${sql.join(conditions, sql` and `)}`;
}

/** Wrapped, so that no planner trades the span for an index on a whole namespace. */
function equals(column: string, value: string): Expression<SqlBool> {
  return sql`(${sql.ref(column)} || '') = ${value}`;
}

export async function extentOf(session: Session, table: TableName): Promise<Span> {
  const rows = session.builder.table(table);
  const [row] = await session.run(
    sql`select (select min(seq) from ${rows}) as first, (select max(seq) from ${rows}) as last`,
  );
  return { after: Number(row?.[0] ?? 1) - 1, through: Number(row?.[1] ?? 0) };
}

export async function seqsWhere(
  session: Session,
  table: TableName,
  condition: Expression<SqlBool>,
): Promise<number[]> {
  const rows = await session.run(
    session.builder.db.selectFrom(table).select('seq').where(condition),
  );
  return rows.map(([seq]) => Number(seq));
}

/** Gives the numbers of the rows that were there. */
export async function removeSeqs(
  session: Session,
  table: TableName,
  seqs: readonly number[],
): Promise<number[]> {
  if (seqs.length === 0) return [];
  const { builder } = session;
  const rows = await session.run(
    builder.db.deleteFrom(table).where(builder.isAnyOf('seq', seqs)).returning('seq'),
  );
  return rows.map(([seq]) => Number(seq));
}
