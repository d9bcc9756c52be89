const SIDED_MASS = {
  positive_mass: 'real',
  positive_clock_ms: 'integer',
  negative_mass: 'real',
  negative_clock_ms: 'integer',
} as const;

/** The current schema. A PostgreSQL batch needs the types for its casts, and `copy` the names. */
export const TABLES = {
  foldgate_settings: {
    seq: 'integer',
    schema_version: 'integer',
    policy: 'text',
    retained_from_ms: 'integer',
    last_removed_seq: 'integer',
  },
  foldgate_keys: {
    seq: 'integer',
    namespace: 'text',
    profile_id: 'text',
    target_id: 'text',
    upvotes: 'integer',
    downvotes: 'integer',
    corrections: 'integer',
    ...SIDED_MASS,
    bare_mass: 'real',
    bare_clock_ms: 'integer',
    folded: 'integer',
    clamped: 'integer',
    forced_zero: 'integer',
    superseded: 'integer',
  },
  foldgate_events: {
    seq: 'integer',
    key_seq: 'integer',
    signal: 'integer',
    outcome: 'integer',
    weight: 'real',
    at_ms: 'integer',
    received_at_ms: 'integer',
    mass_before: 'real',
    mass_after: 'real',
    namespace: 'text',
    id: 'text',
    actor_id: 'text',
    scorer_run_id: 'text',
    serve_ledger_id: 'text',
    metadata: 'text',
  },
  foldgate_remainders: { seq: 'integer', ...SIDED_MASS },
  foldgate_claims: {
    seq: 'integer',
    namespace: 'text',
    scorer_run_id: 'text',
    serve_ledger_id: 'text',
    profile_id: 'text',
    target_id: 'text',
    at_ms: 'integer',
  },
  foldgate_queries: { seq: 'integer', query: 'text' },
  foldgate_serves: {
    seq: 'integer',
    namespace: 'text',
    id: 'text',
    profile_id: 'text',
    target_id: 'text',
    position: 'integer',
    actor_id: 'text',
    consumer_kind: 'text',
    query_seq: 'integer',
    at_ms: 'integer',
    grade: 'text',
  },
} as const;

export type TableName = keyof typeof TABLES;
export type ColumnName<Table extends TableName> = keyof (typeof TABLES)[Table] & string;
export type ColumnType = 'text' | 'integer' | 'real';

export type Tables = {
  [Table in TableName]: {
    [Column in ColumnName<Table>]:
      ((typeof TABLES)[Table][Column] extends 'text' ? string : number) | null;
  };
};
