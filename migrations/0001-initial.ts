import { sql, type ColumnDefinitionBuilder } from 'kysely';
import type { Migration } from './migration';

const required = (column: ColumnDefinitionBuilder) => column.notNull();
const zero = (column: ColumnDefinitionBuilder) => column.notNull().defaultTo(0);
const primary = (column: ColumnDefinitionBuilder) => column.primaryKey();
const segment = sql`(seq >> 12)`;

export const initial: Migration = {
  name: '0001_initial',

  statements({ db, dialect, policy }) {
    const { text, integer, real } = dialect.types;
    const table = (name: string) => db.schema.createTable(name).modifyEnd(dialect.tableOptions);
    const index = (on: string, name: string) => db.schema.createIndex(`${on}_${name}`).on(on);

    return [
      table('foldgate_settings')
        .addColumn('seq', integer, primary)
        .addColumn('schema_version', integer, zero)
        .addColumn('policy', text, required)
        .addColumn('retained_from_ms', integer, zero)
        .addColumn('last_removed_seq', integer, zero),
      db.insertInto('foldgate_settings').values({ seq: sql.lit(1), policy: sql.lit(policy) }),

      table('foldgate_keys')
        .addColumn('seq', integer, dialect.serial)
        .addColumn('namespace', text, required)
        .addColumn('profile_id', text, required)
        .addColumn('target_id', text, required)
        .addColumn('upvotes', integer, zero)
        .addColumn('downvotes', integer, zero)
        .addColumn('corrections', integer, zero)
        .addColumn('positive_mass', real, zero)
        .addColumn('positive_clock_ms', integer, zero)
        .addColumn('negative_mass', real, zero)
        .addColumn('negative_clock_ms', integer, zero)
        .addColumn('bare_mass', real, zero)
        .addColumn('bare_clock_ms', integer, zero)
        .addColumn('folded', integer, zero)
        .addColumn('clamped', integer, zero)
        .addColumn('forced_zero', integer, zero)
        .addColumn('superseded', integer, zero),
      index('foldgate_keys', 'key').unique().columns(['namespace', 'profile_id', 'target_id']),

      // `last_removed_seq` keeps these numbers unique. A lasting serial would cost a page a commit.
      table('foldgate_events')
        .addColumn('seq', integer, dialect.serial)
        .addColumn('key_seq', integer, required)
        .addColumn('signal', integer, required)
        .addColumn('outcome', integer, required)
        .addColumn('weight', real, required)
        .addColumn('at_ms', integer, required)
        .addColumn('received_at_ms', integer, required)
        .addColumn('mass_before', real)
        .addColumn('mass_after', real)
        .addColumn('namespace', text, required)
        .addColumn('id', text)
        .addColumn('actor_id', text)
        .addColumn('scorer_run_id', text)
        .addColumn('serve_ledger_id', text)
        .addColumn('metadata', text),
      // Leading with the segment keeps new entries on a few pages, however long the log grows.
      index('foldgate_events', 'key').expression(sql`${segment}, key_seq, seq`),
      index('foldgate_events', 'actor')
        .expression(sql`${segment}, actor_id`)
        .where(sql<boolean>`actor_id is not null`),
      index('foldgate_events', 'id')
        .unique()
        .columns(['namespace', 'id'])
        .where(sql<boolean>`id is not null`),
      // An actor's vote is their last explicit row that folded, so votes need no table.
      index('foldgate_events', 'vote')
        .columns(['key_seq', 'actor_id', 'seq'])
        .where(sql<boolean>`actor_id is not null and signal >= 2 and outcome = 0`),

      table('foldgate_remainders')
        .addColumn('seq', integer, primary)
        .addColumn('positive_mass', real, required)
        .addColumn('positive_clock_ms', integer, required)
        .addColumn('negative_mass', real, required)
        .addColumn('negative_clock_ms', integer, required),

      // Only a bare claim has a key and a time here. The others have them on their log row.
      table('foldgate_claims')
        .addColumn('seq', integer, dialect.lastingSerial)
        .addColumn('namespace', text, required)
        .addColumn('scorer_run_id', text, required)
        .addColumn('serve_ledger_id', text, required)
        .addColumn('profile_id', text)
        .addColumn('target_id', text)
        .addColumn('at_ms', integer),
      index('foldgate_claims', 'claim')
        .unique()
        .columns(['namespace', 'scorer_run_id', 'serve_ledger_id']),

      table('foldgate_queries')
        .addColumn('seq', integer, dialect.serial)
        .addColumn('query', text, required),

      table('foldgate_serves')
        .addColumn('seq', integer, dialect.lastingSerial)
        .addColumn('namespace', text, required)
        .addColumn('id', text, required)
        .addColumn('profile_id', text)
        .addColumn('target_id', text, required)
        .addColumn('position', integer, required)
        .addColumn('actor_id', text)
        .addColumn('consumer_kind', text)
        .addColumn('query_seq', integer)
        .addColumn('at_ms', integer, required)
        .addColumn('grade', text),
      index('foldgate_serves', 'id').unique().columns(['namespace', 'id']),
      index('foldgate_serves', 'ungraded')
        .columns(['namespace', 'id'])
        .where(sql<boolean>`grade is null`),
      index('foldgate_serves', 'actor')
        .expression(sql`${segment}, actor_id`)
        .where(sql<boolean>`actor_id is not null`),
      index('foldgate_serves', 'query')
        .column('query_seq')
        .where(sql<boolean>`query_seq is not null`),
    ];
  },
};
