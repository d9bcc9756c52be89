import { sql, type Expression, type SelectQueryBuilder, type SqlBool } from 'kysely';
import type { IdRange, VoterPlace } from '../../domain/ports/feedback-repositories';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Compiler } from '../sql/compiler';
import { reservation } from '../sql/reservation';
import { lookup, prepared, type Inputs } from '../sql/statements';
import type { Tables } from '../sql/tables';
import { CLAIM_COLUMNS, DETAIL_COLUMNS, ENTRY_COLUMNS, hasSignal, type EntryRow } from './log-rows';
import { inSegmentOf, matches, SEGMENT, SEGMENT_BITS, type Span } from './pages';
import { queryColumns } from './queries';

export const LOG = 'foldgate_events';
type Events = SelectQueryBuilder<Tables, typeof LOG, object>;

/** A subquery, because for a join a planner might read every key once for each segment. */
export const keyPart = ({ db }: Compiler, column: 'namespace' | 'profile_id' | 'target_id') =>
  db
    .selectFrom('foldgate_keys as key')
    .select(sql.ref<string>(column).as('part'))
    .where('key.seq', '=', sql.ref<number>('key_seq'));

export const keyedEntries = (events: Events, compiler: Compiler) =>
  events
    .select([...ENTRY_COLUMNS, ...CLAIM_COLUMNS])
    .select([
      keyPart(compiler, 'profile_id').as('profile_id'),
      keyPart(compiler, 'target_id').as('target_id'),
    ]);

export const wholeRows = (events: Events, compiler: Compiler) =>
  keyedEntries(events, compiler).select(DETAIL_COLUMNS).select(queryColumns(compiler));

/** The index of ids leads with the namespace, so it is of use only if that is known. */
function hasId(
  { db, engine }: Compiler,
  namespace: string | undefined,
  id: string,
): Expression<SqlBool> {
  if (namespace === undefined) return sql`${engine.planner.unindexed('id', 'text')} = ${id}`;
  return sql`seq = ${db
    .selectFrom(LOG)
    .select('seq')
    .where((where) => where.and({ namespace, id }))}`;
}

export function matchingEvents(compiler: Compiler, filter: RowFilter, span: Span): Events {
  const { profileId, targetId, id, eventId, originId, signals, ...ownColumns } = filter;
  const conditions = [matches(compiler, ownColumns, span)];
  if (signals) conditions.push(hasSignal(signals));
  if (eventId !== undefined) conditions.push(sql`seq = ${eventId}`);
  if (originId !== undefined) conditions.push(sql`origin_seq = ${originId}`);
  if (id !== undefined) conditions.push(hasId(compiler, filter.namespace, id));
  if (filter.namespace !== undefined && profileId !== undefined && targetId !== undefined) {
    const key = compiler.db
      .selectFrom('foldgate_keys')
      .select('seq')
      .where((where) =>
        where.and({ namespace: filter.namespace, profile_id: profileId, target_id: targetId }),
      );
    conditions.push(
      sql`${inSegmentOf(span)} and ${compiler.engine.batch.isAmong('key_seq', sql`select seq from ${key} as named`)}`,
    );
  } else {
    if (profileId !== undefined)
      conditions.push(sql`${keyPart(compiler, 'profile_id')} = ${profileId}`);
    if (targetId !== undefined)
      conditions.push(sql`${keyPart(compiler, 'target_id')} = ${targetId}`);
  }
  return compiler.db
    .selectFrom(LOG)
    .where((where) => where.and(conditions))
    .orderBy('seq');
}

export const reserveSeqs = reservation(LOG, ({ db }) =>
  db.selectFrom('foldgate_settings').select('last_removed_seq').$asScalar(),
);

export const selectByIds = lookup(LOG, ['namespace', 'id'], keyedEntries);
export const selectBySeqs = lookup(LOG, ['seq'], wholeRows);
export const lockBySeqs = lookup(LOG, ['seq'], wholeRows, { lock: 'always' });
export const selectCopies = lookup(LOG, ['origin_seq', 'key_seq'], (events) =>
  events.select('seq'),
);

export const selectInIdRange = prepared((compiler, range: Inputs<IdRange>) =>
  wholeRows(compiler.db.selectFrom(LOG), compiler)
    .where('namespace', '=', range.namespace)
    .where('id', '>', range.after)
    .where('id', '<', range.before)
    .orderBy('id')
    .limit(range.limit),
);

// Both are spelled exactly as in the index, or it would not be used.
const VOTER = sql`coalesce('actor:' || actor_id, 'request:' || request_id, 'event:' || cast(seq as text))`;
const IS_CAST = sql<SqlBool>`signal >= 2 and outcome = 0`;

/** In two parts, because SQLite would search the index by the key alone if it compared all at once. */
export const selectVotesByVoter = prepared(
  ({ db }, input: Inputs<VoterPlace & Record<'lastKeyId' | 'limit', number>>) => {
    const { keyId, voterId, eventId, lastKeyId, limit } = input;
    const part = (condition: Expression<SqlBool>, order: Expression<unknown>) =>
      db
        .selectFrom(LOG)
        .select([...ENTRY_COLUMNS, VOTER.as('voter')])
        .where(IS_CAST)
        .where(condition)
        .orderBy(order)
        .orderBy('seq')
        .limit(limit);
    const ofKey = sql<SqlBool>`key_seq = ${keyId} and ${VOTER} >= ${voterId} and (${VOTER} > ${voterId} or seq > ${eventId})`;
    const ofLater = sql<SqlBool>`key_seq > ${keyId} and key_seq <= ${lastKeyId}`;
    return sql<EntryRow>`select * from ${part(ofKey, VOTER)} as own union all select * from ${part(ofLater, sql`key_seq, ${VOTER}`)} as later order by key_seq, voter, seq limit ${limit}`;
  },
);

/**
 * Steps back through the segments that have any row, one index probe each, until it has passed
 * enough of the key's rows.
 */
export const selectNewest = prepared(
  (compiler, input: Inputs<Record<'keyId' | 'beforeSeq' | 'limit', number>>) => {
    const [log, bits] = [compiler.table(LOG), sql.lit(SEGMENT_BITS)];
    const segmentBelow = (seq: Expression<unknown>) =>
      sql`(select max(seq) from ${log} where seq < ${seq}) >> ${bits}`;
    const ofKey = sql`key_seq = ${input.keyId} and seq < ${input.beforeSeq}`;
    const newest = sql`
      with recursive walk (segment, found) as (
        select ${segmentBelow(input.beforeSeq)}, cast(0 as bigint)
        union all
        select ${segmentBelow(sql`(segment << ${bits})`)},
          found + (select count(*) from ${log} where ${SEGMENT} = segment and ${ofKey})
        from walk where segment is not null and found < ${input.limit}
      )
      select seq from ${log} where ${SEGMENT} in (select segment from walk) and ${ofKey}
      order by ${SEGMENT} desc, seq desc limit ${input.limit}`;
    return wholeRows(compiler.db.selectFrom(LOG), compiler)
      .where(sql<SqlBool>`seq in (${newest})`)
      .orderBy('seq', 'desc');
  },
);
