import { sql } from 'kysely';
import { helpers, required, zero } from './0002-requests';
import type { Migration, MigrationContext } from './migration';

// Questions have new terms, and SQL can neither make those nor decay a mass. So this prepares the
// tables, and sets `lacks_questions`. foldgate fills them in when it next opens the database.

function memory(context: MigrationContext) {
  const { text, integer, quoted, index, addColumns } = helpers(context);
  const { schema } = context.db;
  return [
    // The new name stops a writer of format 3, which would leave the new columns behind.
    schema.alterTable('foldgate_keys').renameColumn('removals', 'removed_rows'),
    ...addColumns('foldgate_keys', integer, ['streak'], zero),
    ...addColumns('foldgate_queries', text, ['sketch']),
    ...addColumns('foldgate_events', text, ['sighting']),
    schema.dropIndex('foldgate_events_cue'),
    schema.alterTable('foldgate_events').renameColumn('cue', 'trace'),
    sql`update ${quoted('foldgate_events')} set trace = null where trace is not null`,
    index('foldgate_events', 'trace')
      .columns(['key_seq', 'trace', 'query_seq'])
      .where(sql<boolean>`trace is not null`),
    index('foldgate_events', 'sighting')
      .column('sighting')
      .where(sql<boolean>`sighting is not null`),
    sql`delete from ${quoted('foldgate_votes')}`,
    sql`delete from ${quoted('foldgate_question_votes')}`,
    sql`update ${quoted('foldgate_settings')} set lacks_questions = 1 where exists (select 1 from ${quoted('foldgate_events')}) or exists (select 1 from ${quoted('foldgate_queries')})`,
  ];
}

function keys(context: MigrationContext) {
  const { integer, real, quoted, addColumns } = helpers(context);
  const table = quoted('foldgate_keys');
  const firsts = sql`select key_seq, min(at_ms) as at_ms from ${quoted('foldgate_events')} group by key_seq`;
  return [
    ...['positive', 'negative'].flatMap((side) => [
      ...addColumns('foldgate_keys', real, [`general_${side}_mass`], zero),
      ...addColumns('foldgate_keys', integer, [`general_${side}_clock_ms`], zero),
    ]),
    ...addColumns('foldgate_keys', integer, ['first_at_ms'], zero),
    sql`update ${table} set first_at_ms = case when at_ms > 0 then at_ms else 1 end from (${firsts}) as firsts where seq = key_seq`,
    // The first event of these keys was pruned, so they are older than all others.
    sql`update ${table} set first_at_ms = 1 where seq in (select seq from ${quoted('foldgate_remainders')})`,
  ];
}

/** An hour had 20 numbered slots. */
function examples(context: MigrationContext) {
  return [
    context.db.schema.alterTable('foldgate_examples').renameColumn('slot', 'hour'),
    sql`update ${helpers(context).quoted('foldgate_examples')} set hour = hour / 20`,
  ];
}

function editors(context: MigrationContext) {
  const { text, integer, table, index, addColumns } = helpers(context);
  return [
    ...addColumns('foldgate_settings', integer, ['pins_revision'], zero),
    table('foldgate_pins')
      .addColumn('seq', integer, context.dialect.serial)
      .addColumn('namespace', text, required)
      .addColumn('profile_id', text, required)
      .addColumn('target_id', text, required)
      // A hash of `words`, which can be too long for an index.
      .addColumn('digest', text, required)
      .addColumn('kind', text, required)
      .addColumn('words', text, required)
      .addColumn('query', text)
      .addColumn('at_ms', integer, required),
    index('foldgate_pins', 'pin')
      .unique()
      .columns(['namespace', 'profile_id', 'target_id', 'digest', 'kind']),
  ];
}

function positions(context: MigrationContext) {
  const { text, integer, addColumns } = helpers(context);
  return [
    ...addColumns('foldgate_requests', text, ['base_positions']),
    ...addColumns('foldgate_events', integer, ['base_position']),
    ...addColumns('foldgate_votes', integer, ['base_position']),
    ...addColumns('foldgate_requests', integer, ['after_seq']),
    ...addColumns('foldgate_requests', integer, ['skipped'], zero),
    ...addColumns('foldgate_examples', integer, ['skipped'], zero),
  ];
}

function holdout(context: MigrationContext) {
  const { real, integer, addColumns } = helpers(context);
  return [
    ...addColumns('foldgate_requests', real, ['holdout']),
    ...addColumns('foldgate_requests', integer, ['held_out', 'changed']),
  ];
}

/** Format 3 did not note an asker who had no id. */
function askers(context: MigrationContext) {
  const { quoted } = helpers(context);
  return [
    sql`update ${quoted('foldgate_events')} as event set asker_id = 'foldgate:anonymous' from ${quoted('foldgate_requests')} as request where signal >= 2 and event.actor_id is not null and event.asker_id is null and request.id = event.request_id and request.namespace = event.namespace and request.actor_id is null`,
  ];
}

export const memories: Migration = {
  name: '0004_memory',
  statements: (context) =>
    [memory, keys, examples, editors, positions, holdout, askers].flatMap(
      (part): ReturnType<Migration['statements']> => part(context),
    ),
};
