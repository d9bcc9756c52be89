import { sql, type ColumnDefinitionBuilder, type Expression } from 'kysely';
import type { Migration, MigrationContext } from './migration';

export const required = (column: ColumnDefinitionBuilder) => column.notNull();
export const zero = (column: ColumnDefinitionBuilder) => column.notNull().defaultTo(0);

export function helpers({ db, dialect, nameOf }: MigrationContext) {
  return {
    ...dialect.types,
    quoted: (table: string) => sql.raw(nameOf(table)),
    table: (name: string) => db.schema.createTable(name).modifyEnd(dialect.tableOptions),
    index: (on: string, name: string) => db.schema.createIndex(`${on}_${name}`).on(on),
    // SQLite takes one column for each statement.
    addColumns: (table: string, type: Expression<unknown>, names: string[], build?: typeof zero) =>
      names.map((name) => db.schema.alterTable(table).addColumn(name, type, build)),
  };
}

function fairAdmission(context: MigrationContext) {
  const { integer, real, quoted, index, addColumns } = helpers(context);
  const setting = sql.lit(`{"actorShare":${context.actorShare},`);
  return [
    sql`update ${quoted('foldgate_settings')} set policy = ${setting} || substr(policy, 2) where policy not like '%"actorShare"%'`,
    // The new name also stops a writer of format 1, which would leave the new tables behind.
    context.db.schema.alterTable('foldgate_keys').renameColumn('clamped', 'clamped_by_cap'),
    ...addColumns(
      'foldgate_keys',
      integer,
      ['clamped_by_actor', 'clamped_by_side', 'removals', 'day_start_ms'],
      zero,
    ),
    ...addColumns(
      'foldgate_keys',
      real,
      ['positive_today', 'negative_today', 'positive_earlier', 'negative_earlier'],
      zero,
    ),
    ...context.dialect.leaveRoomForChanges(context.nameOf('foldgate_keys')),
    // An actor's share is added up from their admitted events, so it needs no state of its own.
    index('foldgate_events', 'held')
      .columns(['key_seq', 'actor_id', 'at_ms', 'weight'])
      .where(sql<boolean>`actor_id is not null and signal < 2 and outcome = 0`),
  ];
}

function questions(context: MigrationContext) {
  const { text, integer, index, addColumns } = helpers(context);
  return [
    ...addColumns('foldgate_queries', text, ['words', 'fingerprint']),
    ...addColumns('foldgate_events', integer, ['query_seq']),
    ...addColumns('foldgate_events', text, ['request_id', 'asker_id', 'cue', 'fingerprint']),
    index('foldgate_events', 'cue')
      .columns(['key_seq', 'at_ms', 'signal', 'cue'])
      .where(sql<boolean>`cue is not null and signal < 2`),
    index('foldgate_events', 'query')
      .column('query_seq')
      .where(sql<boolean>`query_seq is not null`),
    index('foldgate_events', 'asker')
      .expression(sql`(seq >> 12), asker_id`)
      .where(sql<boolean>`asker_id is not null`),
  ];
}

function standingVotes(context: MigrationContext) {
  const { text, integer, quoted, table, index } = helpers(context);
  const isVote = sql`signal >= 2 and outcome = 0`;
  return [
    // A row has the `seq` of its event.
    table('foldgate_votes')
      .addColumn('seq', integer, (column) => column.primaryKey())
      .addColumn('key_seq', integer, required)
      .addColumn('voter_id', text, required)
      .addColumn('signal', integer, required)
      .addColumn('at_ms', integer, required)
      .addColumn('request_id', text)
      .addColumn('fingerprint', text),
    sql`insert into ${quoted('foldgate_votes')} (seq, key_seq, voter_id, signal, at_ms) select seq, key_seq, coalesce('actor:' || actor_id, 'event:' || seq), signal, at_ms from (select seq, key_seq, actor_id, signal, at_ms, max(seq) over (partition by key_seq, actor_id) as latest from ${quoted('foldgate_events')} where ${isVote}) as votes where actor_id is null or seq = latest`,
    index('foldgate_votes', 'voter').columns(['key_seq', 'voter_id']),
    index('foldgate_votes', 'asked')
      .columns(['key_seq', 'seq'])
      .where(sql<boolean>`fingerprint is not null`),
    index('foldgate_votes', 'request')
      .column('request_id')
      .where(sql<boolean>`request_id is not null`),
    context.db.schema.dropIndex('foldgate_events_vote'),

    table('foldgate_question_votes')
      .addColumn('seq', integer, context.dialect.serial)
      .addColumn('key_seq', integer, required)
      .addColumn('fingerprint', text, required)
      .addColumn('upvotes', integer, required)
      .addColumn('downvotes', integer, required)
      .addColumn('corrections', integer, required),
    sql`insert into ${quoted('foldgate_question_votes')} (key_seq, fingerprint, upvotes, downvotes, corrections) select seq, '', upvotes, downvotes, corrections from ${quoted('foldgate_keys')} where upvotes + downvotes + corrections > 0`,
    index('foldgate_question_votes', 'question').unique().columns(['key_seq', 'fingerprint']),
  ];
}

function requestsOfServes(context: MigrationContext) {
  const { db, dialect, nameOf } = context;
  const { text, integer, quoted, table, index, addColumns } = helpers(context);
  const [serves, requests] = [quoted('foldgate_serves'), quoted('foldgate_requests')];
  // Format 1 did not note which serves were shown together. They share all these, and their
  // positions rise. Each request takes the number and the id of its first serve.
  const shared = ['actor_id', 'consumer_kind', 'query_seq', 'at_ms'];
  const sharedList = sql.raw(`namespace, ${shared.join(', ')}`);
  const alike = sql`over (partition by ${sharedList} order by seq)`;
  const starts = sql`select seq, ${sharedList}, case when position > lag(position) ${alike} then null else seq end as start from ${serves}`;
  return [
    table('foldgate_requests')
      .addColumn('seq', integer, dialect.lastingSerial)
      .addColumn('namespace', text, required)
      .addColumn('id', text, required)
      .addColumn('profile_id', text)
      .addColumn('actor_id', text)
      .addColumn('consumer_kind', text)
      .addColumn('variant', text)
      .addColumn('query_seq', integer)
      .addColumn('at_ms', integer, required)
      .addColumn('ungraded', integer, required)
      .addColumn('metadata', text),
    ...addColumns('foldgate_serves', integer, ['request_seq'], zero),
    ...addColumns('foldgate_serves', text, ['click']),
    ...['actor', 'query'].map((name) => db.schema.dropIndex(`foldgate_serves_${name}`)),
    sql`update ${serves} as serve set request_seq = grouped.start from (select seq, max(start) ${alike} as start from (${starts}) as starts) as grouped where grouped.seq = serve.seq`,
    sql`insert into ${requests} (seq, id, profile_id, ${sharedList}, ungraded) select seq, id, profile_id, ${sharedList}, ungraded from ${serves} join (select request_seq as start, count(*) - count(grade) as ungraded from ${serves} group by request_seq) as counted on seq = start`,
    ...dialect.resumeSerial(nameOf('foldgate_requests'), 0),
    ...shared.map((column) => db.schema.alterTable('foldgate_serves').dropColumn(column)),

    index('foldgate_serves', 'request').columns(['request_seq', 'position']),
    index('foldgate_requests', 'id').unique().columns(['id', 'namespace']),
    index('foldgate_requests', 'ungraded')
      .columns(['namespace', 'at_ms', 'seq'])
      .where(sql<boolean>`ungraded > 0`),
    index('foldgate_requests', 'all_ungraded')
      .columns(['at_ms', 'seq'])
      .where(sql<boolean>`ungraded > 0`),
    index('foldgate_requests', 'actor')
      .expression(sql`(seq >> 12), actor_id`)
      .where(sql<boolean>`actor_id is not null`),
    index('foldgate_requests', 'query')
      .column('query_seq')
      .where(sql<boolean>`query_seq is not null`),
    // In format 1, two erasures at once could leave a query behind.
    sql`delete from ${quoted('foldgate_queries')} where not exists (select 1 from ${requests} where query_seq = foldgate_queries.seq)`,
  ];
}

function erasure(context: MigrationContext) {
  const { integer, addColumns } = helpers(context);
  return addColumns('foldgate_settings', integer, ['rewriting_until_ms'], zero);
}

export const requests: Migration = {
  name: '0002_requests',
  statements: (context) =>
    [fairAdmission, questions, standingVotes, requestsOfServes, erasure].flatMap(
      (part): ReturnType<Migration['statements']> => part(context),
    ),
};
