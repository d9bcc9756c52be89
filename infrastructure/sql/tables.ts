const SIDED_MASS = {
  positive_mass: 'real',
  positive_clock_ms: 'integer',
  negative_mass: 'real',
  negative_clock_ms: 'integer',
} as const;

const VOTE_COUNTS = { upvotes: 'integer', downvotes: 'integer', corrections: 'integer' } as const;

/** The current schema. The row types, the casts of a PostgreSQL batch and `copy` all follow it. */
export const TABLES = {
  foldgate_settings: {
    seq: 'integer',
    schema_version: 'integer',
    policy: 'text',
    retained_from_ms: 'integer',
    last_removed_seq: 'integer',
    example_removals: 'integer',
    lacks_questions: 'integer',
    pins_revision: 'integer',
  },
  foldgate_keys: {
    seq: 'integer',
    namespace: 'text',
    profile_id: 'text',
    target_id: 'text',
    ...VOTE_COUNTS,
    ...SIDED_MASS,
    bare_mass: 'real',
    bare_clock_ms: 'integer',
    folded: 'integer',
    clamped_by_cap: 'integer',
    clamped_by_actor: 'integer',
    clamped_by_side: 'integer',
    forced_zero: 'integer',
    superseded: 'integer',
    removed_rows: 'integer',
    revision: 'integer',
    retired_by: 'integer',
    today_start_ms: 'integer',
    positive_today: 'real',
    negative_today: 'real',
    positive_earlier: 'real',
    negative_earlier: 'real',
    general_positive_mass: 'real',
    general_positive_clock_ms: 'integer',
    general_negative_mass: 'real',
    general_negative_clock_ms: 'integer',
    first_at_ms: 'integer',
    streak: 'integer',
  },
  foldgate_events: {
    seq: 'integer',
    key_seq: 'integer',
    signal: 'integer',
    outcome: 'integer',
    weight: 'real',
    at_ms: 'integer',
    received_at_ms: 'integer',
    mass_before: 'real?',
    mass_after: 'real?',
    namespace: 'text',
    id: 'text?',
    actor_id: 'text?',
    scorer_run_id: 'text?',
    serve_ledger_id: 'text?',
    metadata: 'text?',
    request_id: 'text?',
    query_seq: 'integer?',
    asker_id: 'text?',
    trace: 'text?',
    sighting: 'text?',
    question: 'text?',
    shared_by: 'integer?',
    base_position: 'integer?',
    moved_from: 'text?',
    origin_seq: 'integer?',
  },
  foldgate_votes: {
    seq: 'integer',
    key_seq: 'integer',
    voter_id: 'text',
    signal: 'integer',
    at_ms: 'integer',
    request_id: 'text?',
    question: 'text',
    shared_by: 'integer?',
    base_position: 'integer?',
    recalled: 'text?',
  },
  foldgate_question_votes: {
    seq: 'integer',
    key_seq: 'integer',
    fingerprint: 'text',
    ...VOTE_COUNTS,
  },
  foldgate_holdings: {
    seq: 'integer',
    key_seq: 'integer',
    actor_id: 'text',
    mass: 'real',
    clock_ms: 'integer',
  },
  foldgate_remainders: { seq: 'integer', ...SIDED_MASS },
  foldgate_claims: {
    seq: 'integer',
    namespace: 'text',
    scorer_run_id: 'text',
    serve_ledger_id: 'text',
    profile_id: 'text?',
    target_id: 'text?',
    at_ms: 'integer?',
  },
  foldgate_queries: { seq: 'integer', query: 'text', question: 'text?', sketch: 'text?' },
  foldgate_requests: {
    seq: 'integer',
    namespace: 'text',
    id: 'text',
    profile_id: 'text?',
    actor_id: 'text?',
    consumer_kind: 'text?',
    variant: 'text?',
    query_seq: 'integer?',
    at_ms: 'integer',
    ungraded: 'integer',
    metadata: 'text?',
    features: 'text?',
    serves: 'text',
    erased: 'integer',
    base_positions: 'text?',
    after_seq: 'integer?',
    skipped: 'integer',
    holdout: 'real?',
    held_out: 'integer?',
    changed: 'integer?',
  },
  foldgate_old_serves: { seq: 'integer', namespace: 'text', id: 'text', request_seq: 'integer' },
  foldgate_examples: {
    seq: 'integer',
    namespace: 'text',
    profile_id: 'text',
    number: 'integer',
    hour: 'integer',
    voice: 'integer',
    used: 'integer',
    skipped: 'integer',
    features: 'text',
  },
  foldgate_moves: {
    seq: 'integer',
    namespace: 'text',
    id: 'text',
    profile_id: 'text?',
    digest: 'text',
    prefix: 'text',
    stage: 'text',
  },
  foldgate_changes: {
    seq: 'integer',
    namespace: 'text',
    profile_id: 'text',
    target_id: 'text',
    last_request_seq: 'integer',
  },
  foldgate_pins: {
    seq: 'integer',
    namespace: 'text',
    profile_id: 'text',
    target_id: 'text',
    digest: 'text',
    kind: 'text',
    words: 'text',
    query: 'text?',
    at_ms: 'integer',
  },
} as const;

interface ValueTypes {
  text: string;
  integer: number;
  real: number;
  'text?': string | null;
  'integer?': number | null;
  'real?': number | null;
}

export type Tables = {
  [Table in keyof typeof TABLES]: {
    -readonly [Column in keyof (typeof TABLES)[Table]]: ValueTypes[(typeof TABLES)[Table][Column] &
      keyof ValueTypes];
  };
};

export type TableName = keyof Tables;
export type ColumnName<Table extends TableName> = keyof Tables[Table] & string;

export interface Column {
  readonly name: string;
  readonly type: 'text' | 'integer' | 'real';
}

export function namesOf<Table extends TableName>(table: Table) {
  return Object.keys(TABLES[table]) as ColumnName<Table>[];
}

/** For new rows, which the database numbers. */
export function namesWithoutSeq<Table extends TableName>(table: Table) {
  return namesOf(table).filter((name): name is Exclude<typeof name, 'seq'> => name !== 'seq');
}

export function columnsOf(table: TableName, names: readonly string[] = namesOf(table)): Column[] {
  const types: Record<string, string> = TABLES[table];
  return names.map((name) => ({ name, type: types[name]!.replace('?', '') as Column['type'] }));
}
