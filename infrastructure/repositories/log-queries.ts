import { sql, type Expression, type SqlBool } from 'kysely';
import type { RowFilter } from '../../domain/upkeep/row-filter';
import { SEGMENT_BITS, type Span } from '../../domain/upkeep/span';
import type { SqlBuilder, Statement } from '../sql/sql-builder';
import {
  CLAIM_COLUMNS,
  DETAIL_COLUMNS,
  ENTRY_COLUMNS,
  FIRST_EXPLICIT_CODE,
  FOLDED_CODE,
} from './log-rows';
import { inSegmentOf, matches, SEGMENT } from './spans';

export const LOG = 'foldgate_events';

/** Not a join, which a planner could answer by reading every key for each segment. */
const keyPart = (builder: SqlBuilder, column: 'profile_id' | 'target_id') =>
  builder.db
    .selectFrom('foldgate_keys as key')
    .select(column)
    .where('key.seq', '=', sql.ref<number>('key_seq'));

export const keyedEntries = (builder: SqlBuilder) =>
  builder.db
    .selectFrom(LOG)
    .select(['seq', ...ENTRY_COLUMNS, ...CLAIM_COLUMNS])
    .select([
      keyPart(builder, 'profile_id').as('profile_id'),
      keyPart(builder, 'target_id').as('target_id'),
    ]);

export function logMatches(
  builder: SqlBuilder,
  filter: RowFilter,
  span: Span,
): Expression<SqlBool> {
  const { profileId, targetId, ...ownColumns } = filter;
  const conditions = [matches(ownColumns, span)];
  if (filter.beforeMs !== undefined) conditions.push(sql`signal < ${FIRST_EXPLICIT_CODE}`);
  if (filter.namespace !== undefined && profileId !== undefined && targetId !== undefined) {
    const key = builder.db
      .selectFrom('foldgate_keys')
      .select('seq')
      .where((where) =>
        where.and({ namespace: filter.namespace, profile_id: profileId, target_id: targetId }),
      );
    conditions.push(sql`${inSegmentOf(span)} and key_seq = ${key}`);
  } else {
    if (profileId !== undefined)
      conditions.push(sql`${keyPart(builder, 'profile_id')} = ${profileId}`);
    if (targetId !== undefined)
      conditions.push(sql`${keyPart(builder, 'target_id')} = ${targetId}`);
  }
  return sql`${sql.join(conditions, sql` and `)}`;
}

export const reserveSeqs: Statement = (builder) =>
  builder.engine.batch.reserveSeqs({
    table: builder.nameOf(LOG),
    floor: sql`last_removed_seq`,
    other: sql`retained_from_ms`,
    from: sql`${builder.table('foldgate_settings')} where seq = 1`,
  });

export const insertRows: Statement = (builder) =>
  builder.insertEach(LOG, ['seq', ...ENTRY_COLUMNS, ...CLAIM_COLUMNS, ...DETAIL_COLUMNS]);

export const selectIdentities: Statement = (builder) =>
  builder.selectEach(LOG, ['namespace', 'id'], (namespace, id) =>
    keyedEntries(builder).where('namespace', '=', namespace).where('id', '=', id).limit(sql.lit(1)),
  );

export const selectVotes: Statement = (builder) =>
  builder.selectEach(LOG, ['key_seq', 'actor_id'], (keySeq, actorId) =>
    builder.db
      .selectFrom(LOG)
      .select(['signal', 'at_ms'])
      .where('key_seq', '=', keySeq)
      .where('actor_id', '=', actorId)
      .where('signal', '>=', sql.lit(FIRST_EXPLICIT_CODE))
      .where('outcome', '=', sql.lit(FOLDED_CODE))
      .orderBy('seq', 'desc')
      .limit(sql.lit(1)),
  );

/**
 * Takes the key, the `seq` to stay below, and the limit. It steps back through the segments, one
 * index probe each, until it has passed enough of the key's rows.
 */
export const selectNewest: Statement = (builder) => {
  const log = builder.table(LOG);
  const [keySeq, before, limit] = [1, 2, 3].map(
    (position) => sql`cast(${builder.parameter(position)} as bigint)`,
  );
  const bits = sql.lit(SEGMENT_BITS);
  const ofKey = sql`key_seq = (select key_seq from wanted) and seq < (select below from wanted)`;
  const newest = sql`
    with recursive
      wanted (key_seq, below, total) as (select ${keySeq}, ${before}, ${limit}),
      walk (segment, found) as (
        select (max(seq) >> ${bits}) + 1, cast(0 as bigint) from ${log} where seq < (select below from wanted)
        union all
        select segment - 1, found + (select count(*) from ${log} where ${SEGMENT} = segment - 1 and ${ofKey})
        from walk where segment > 0 and found < (select total from wanted)
      )
    select seq from ${log} where ${SEGMENT} in (select segment from walk) and ${ofKey}
    order by ${SEGMENT} desc, seq desc limit (select total from wanted)`;
  return keyedEntries(builder)
    .select(DETAIL_COLUMNS)
    .where(sql<SqlBool>`seq in (${newest})`)
    .orderBy('seq', 'desc');
};
