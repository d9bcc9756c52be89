import { sql } from 'kysely';
import { helpers, required, zero } from './0002-requests';
import type { Migration, MigrationContext } from './migration';

// SQL cannot make a question from a query. So this only prepares the tables, and sets
// `lacks_questions`. foldgate fills them in when it next opens the database.

function questions(context: MigrationContext) {
  const { integer, quoted, addColumns } = helpers(context);
  const alter = (table: string) => context.db.schema.alterTable(table);
  const [events, queries] = [quoted('foldgate_events'), quoted('foldgate_queries')];
  return [
    // The new name stops a writer of format 2, which would leave the new columns behind.
    alter('foldgate_keys').renameColumn('day_start_ms', 'today_start_ms'),
    alter('foldgate_events').renameColumn('fingerprint', 'question'),
    // A vote kept a hash of a query whose asker was erased.
    sql`update ${events} set question = '-' where question is not null and query_seq is null`,
    // A reaction to a query with no words was stored as if it had no query.
    sql`update ${events} as event set query_seq = request.query_seq, asker_id = nullif(request.actor_id, coalesce(event.actor_id, '')) from ${quoted('foldgate_requests')} as request, ${queries} as asked where event.query_seq is null and event.question is null and event.id is null and request.id = event.request_id and request.namespace = event.namespace and asked.seq = request.query_seq and asked.words is null and trim(asked.query) <> ''`,
    alter('foldgate_queries').dropColumn('fingerprint'),
    alter('foldgate_queries').renameColumn('words', 'question'),
    ...addColumns('foldgate_settings', integer, ['lacks_questions'], zero),
    sql`update ${quoted('foldgate_settings')} set lacks_questions = 1 where exists (select 1 from ${events}) or exists (select 1 from ${queries})`,
  ];
}

/**
 * Format 2 did not note whether a vote named its targets. A voter's equal votes on all the targets of
 * a request are taken as a vote on the answer. If the request was pruned, so are those of one call.
 */
function answerVotes(context: MigrationContext) {
  const { integer, quoted, addColumns } = helpers(context);
  const events = quoted('foldgate_events');
  const together = sql`partition by namespace, request_id, actor_id, signal, call_ms`;
  const votes = sql`select event.seq, key_seq, event.namespace, request_id, event.actor_id, signal, request.seq as request, case when request.seq is null then event.at_ms end as call_ms from ${events} as event left join ${quoted('foldgate_requests')} as request on request.id = request_id and request.namespace = event.namespace where request_id is not null and signal between 2 and 4 and (request.seq is not null or event.id is null)`;
  const numbered = sql`select *, dense_rank() over (${together} order by key_seq) as nth from (${votes}) as votes`;
  const counted = sql`select seq, request, max(nth) over (${together}) as targets from (${numbered}) as numbered`;
  const shown = sql`select count(distinct target_id) from ${quoted('foldgate_serves')} where request_seq = counted.request`;
  return [
    ...addColumns('foldgate_events', integer, ['shared_by']),
    sql`update ${events} as vote set shared_by = targets from (${counted}) as counted where vote.seq = counted.seq and targets > 1 and targets >= (${shown})`,
  ];
}

function ballots(context: MigrationContext) {
  const { text, integer, quoted, table, index } = helpers(context);
  return [
    context.db.schema.dropTable('foldgate_votes'),
    sql`delete from ${quoted('foldgate_question_votes')}`,
    // A row has the `seq` of its event.
    table('foldgate_votes')
      .addColumn('seq', integer, (column) => column.primaryKey())
      .addColumn('key_seq', integer, required)
      .addColumn('voter_id', text, required)
      .addColumn('signal', integer, required)
      .addColumn('at_ms', integer, required)
      .addColumn('request_id', text)
      .addColumn('question', text, required)
      .addColumn('shared_by', integer)
      .addColumn('recalled', text),
    index('foldgate_votes', 'voter').columns(['key_seq', 'voter_id']),
    index('foldgate_votes', 'recalled')
      .columns(['key_seq', 'seq'])
      .where(sql<boolean>`recalled is not null`),
    index('foldgate_votes', 'request')
      .column('request_id')
      .where(sql<boolean>`request_id is not null`),
  ];
}

function examples(context: MigrationContext) {
  const { text, integer, table, index, addColumns } = helpers(context);
  return [
    ...addColumns('foldgate_requests', text, ['features']),
    ...addColumns('foldgate_settings', integer, ['example_removals'], zero),
    // A row has the `seq` of its request.
    table('foldgate_examples')
      .addColumn('seq', integer, (column) => column.primaryKey())
      .addColumn('namespace', text, required)
      .addColumn('profile_id', text, required)
      .addColumn('number', integer, required)
      .addColumn('slot', integer, required)
      .addColumn('voice', integer, required)
      .addColumn('used', integer, required)
      .addColumn('features', text, required),
    index('foldgate_examples', 'number').columns(['namespace', 'profile_id', 'number', 'seq']),
    // The slot comes first. Otherwise, on an empty table, PostgreSQL may plan to use this index in place of the one above.
    index('foldgate_examples', 'slot').columns(['slot', 'namespace', 'profile_id']),
  ];
}

function moves(context: MigrationContext) {
  const { text, integer, table, index, addColumns } = helpers(context);
  const { db, dialect } = context;
  return [
    // 0 for a key that is in use, and otherwise the `seq` of the event that retired it.
    ...addColumns('foldgate_keys', integer, ['retired_by'], zero),
    db.schema.dropIndex('foldgate_keys_key'),
    index('foldgate_keys', 'key')
      .unique()
      .columns(['namespace', 'profile_id', 'target_id', 'retired_by']),
    ...addColumns('foldgate_events', text, ['moved_from']),
    ...addColumns('foldgate_events', integer, ['origin_seq']),
    index('foldgate_events', 'origin')
      .columns(['origin_seq', 'key_seq'])
      .where(sql<boolean>`origin_seq is not null`),
    table('foldgate_moves')
      .addColumn('seq', integer, dialect.serial)
      .addColumn('namespace', text, required)
      .addColumn('id', text, required)
      .addColumn('profile_id', text)
      .addColumn('digest', text, required)
      .addColumn('prefix', text, required)
      .addColumn('stage', text, required),
    index('foldgate_moves', 'id').unique().columns(['namespace', 'id']),
    // An empty `profile_id` stands for every profile.
    table('foldgate_changes')
      .addColumn('seq', integer, dialect.serial)
      .addColumn('namespace', text, required)
      .addColumn('profile_id', text, required)
      .addColumn('target_id', text, required)
      .addColumn('last_request_seq', integer, required),
    index('foldgate_changes', 'key').unique().columns(['namespace', 'profile_id', 'target_id']),
  ];
}

/** Serves move into the rows of their requests. What is left of their table leads from an id to its request. */
function serves(context: MigrationContext) {
  const { text, integer, quoted, table, index, addColumns } = helpers(context);
  const { db, dialect } = context;
  const [requests, serves] = [quoted('foldgate_requests'), quoted('foldgate_serves')];
  const ownProfile = sql`nullif(coalesce(serve.profile_id, ''), coalesce(request.profile_id, ''))`;
  const list = dialect.jsonRows(sql`position, target_id, click, grade, ${ownProfile}, serve.id`);
  // A gap in the positions tells of an erased serve. One that was last has left no trace.
  const lists = sql`select request_seq, ${list} as list, max(position) - count(*) as gaps from ${serves} as serve join ${requests} as request on request.seq = request_seq group by request_seq`;
  return [
    ...addColumns('foldgate_requests', text, ['serves'], (column) =>
      column.notNull().defaultTo('[]'),
    ),
    ...addColumns('foldgate_requests', integer, ['erased'], zero),
    ...dialect.leaveRoomForChanges(context.nameOf('foldgate_requests'), 60),
    sql`update ${requests} set serves = list, erased = gaps from (${lists}) as lists where seq = request_seq`,
    table('foldgate_old_serves')
      .addColumn('seq', integer, (column) => column.primaryKey())
      .addColumn('namespace', text, required)
      .addColumn('id', text, required)
      .addColumn('request_seq', integer, required),
    sql`insert into ${quoted('foldgate_old_serves')} select seq, namespace, id, request_seq from ${serves}`,
    db.schema.dropTable('foldgate_serves'),
    index('foldgate_old_serves', 'id').unique().columns(['namespace', 'id']),
    index('foldgate_old_serves', 'request').column('request_seq'),
  ];
}

function speed(context: MigrationContext) {
  const { text, integer, real, quoted, table, index, addColumns } = helpers(context);
  return [
    ...addColumns('foldgate_keys', integer, ['revision'], zero),
    sql`update ${quoted('foldgate_keys')} set revision = (positive_clock_ms + negative_clock_ms + folded) % 1000000000`,
    table('foldgate_holdings')
      .addColumn('seq', integer, context.dialect.serial)
      .addColumn('key_seq', integer, required)
      .addColumn('actor_id', text, required)
      .addColumn('mass', real, required)
      .addColumn('clock_ms', integer, required),
    index('foldgate_holdings', 'holder').unique().columns(['key_seq', 'actor_id']),
    index('foldgate_events', 'voter')
      .expression(
        sql`key_seq, (coalesce('actor:' || actor_id, 'request:' || request_id, 'event:' || cast(seq as text))), seq`,
      )
      .where(sql<boolean>`signal >= 2 and outcome = 0`),
  ];
}

function erasure(context: MigrationContext) {
  const { quoted } = helpers(context);
  return [
    context.db.schema.alterTable('foldgate_settings').dropColumn('rewriting_until_ms'),
    // Format 2 noted who had asked only on a vote that had a query.
    sql`update ${quoted('foldgate_events')} as event set asker_id = request.actor_id from ${quoted('foldgate_requests')} as request where event.asker_id is null and signal >= 2 and request.id = event.request_id and request.namespace = event.namespace and request.actor_id <> event.actor_id`,
  ];
}

export const trust: Migration = {
  name: '0003_trust',
  statements: (context) =>
    [questions, answerVotes, ballots, examples, moves, serves, speed, erasure].flatMap(
      (part): ReturnType<Migration['statements']> => part(context),
    ),
};
