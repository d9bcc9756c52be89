import { sql, type SqlBool } from 'kysely';
import {
  queryIdentity,
  type KeyedEntry,
  type LogEntry,
  type LogRow,
} from '../../domain/gate/feedback-event';
import type { ClampReason, LoggedKind } from '../../domain/gate/gate-outcome';
import { ScorerClaim } from '../../domain/gate/scorer-claim';
import { isImplicit, type LoggedSignal, type Signal } from '../../domain/gate/signal';
import type { RememberedRow } from '../../domain/memory/remember';
import { NO_QUESTION } from '../../domain/questions/question';
import type { Tables } from '../sql/tables';
import { sightingText, traceText } from './traces';

type EventRow = Tables['foldgate_events'];

// Stored by position, so new names may only be added at the end.
export const SIGNAL_CODES: readonly LoggedSignal[] = [
  'implicit_positive',
  'implicit_negative',
  'explicit_positive',
  'explicit_negative',
  'correction',
  'retraction',
  'reset',
];
const OUTCOME_CODES: readonly { kind: LoggedKind; reason?: ClampReason }[] = [
  { kind: 'folded' },
  { kind: 'clamped', reason: 'cap' },
  { kind: 'forcedZero' },
  { kind: 'superseded' },
  { kind: 'clamped', reason: 'actorShare' },
  { kind: 'clamped', reason: 'sideShare' },
];

// Spelled exactly as in the partial indexes, or those would not be used.
export const IS_IMPLICIT = sql<SqlBool>`signal < 2`;
export const IS_FOLDED = sql<SqlBool>`outcome = 0`;

const hasCodeAmong = (column: string, codes: number[]) =>
  sql<SqlBool>`${sql.id(column)} in (${sql.join(codes.map((code) => sql.lit(code)))})`;

export const hasSignal = (signals: readonly Signal[]) =>
  hasCodeAmong(
    'signal',
    signals.map((signal) => SIGNAL_CODES.indexOf(signal)),
  );

export const IS_CLAMPED = hasCodeAmong(
  'outcome',
  OUTCOME_CODES.flatMap(({ kind }, code) => (kind === 'clamped' ? code : [])),
);

export const ENTRY_COLUMNS = [
  'seq',
  'key_seq',
  'signal',
  'outcome',
  'weight',
  'at_ms',
  'actor_id',
  'request_id',
  'question',
  'shared_by',
  'base_position',
  'query_seq',
  'trace',
] as const;
export const CLAIM_COLUMNS = ['namespace', 'scorer_run_id', 'serve_ledger_id'] as const;
export const DETAIL_COLUMNS = [
  'received_at_ms',
  'mass_before',
  'mass_after',
  'id',
  'metadata',
  'asker_id',
  'moved_from',
  'origin_seq',
] as const;

export type EntryRow = Pick<EventRow, (typeof ENTRY_COLUMNS)[number]>;
type KeyedRow = EntryRow &
  Pick<EventRow, (typeof CLAIM_COLUMNS)[number]> &
  Record<'profile_id' | 'target_id', string | null>;
type WholeRow = KeyedRow &
  Pick<EventRow, (typeof DETAIL_COLUMNS)[number]> &
  Record<'query' | 'sketch', string | null>;

export function eventRow(
  { eventId, keyId, event, weight, verdict, metadata, trace, sighting }: RememberedRow,
  queryIds: ReadonlyMap<string, number>,
): EventRow {
  const { query, signal } = event;
  const { kind, reason } = verdict;
  const isCountedVote = !isImplicit(signal) && verdict.effectiveWeight > 0;
  return {
    seq: eventId,
    key_seq: keyId,
    signal: SIGNAL_CODES.indexOf(signal),
    outcome: OUTCOME_CODES.findIndex((code) => code.kind === kind && code.reason === reason),
    weight,
    at_ms: event.atMs,
    received_at_ms: event.receivedAtMs,
    mass_before: verdict.massBefore ?? null,
    mass_after: verdict.massAfter ?? null,
    namespace: event.namespace,
    id: event.id ?? null,
    actor_id: event.actorId ?? null,
    scorer_run_id: event.claim?.scorerRunId ?? null,
    serve_ledger_id: event.claim?.serveLedgerId ?? null,
    metadata: metadata ?? null,
    request_id: event.requestId ?? null,
    query_seq:
      query?.text === undefined ? (query?.queryId ?? null) : queryIds.get(queryIdentity(query))!,
    asker_id: event.askerId ?? null,
    trace: trace ? traceText(trace) : null,
    sighting: sighting ? sightingText(event, sighting) : null,
    question: isCountedVote && query ? query.question : null,
    shared_by: event.sharedBy ?? null,
    base_position: event.basePosition ?? null,
    moved_from: event.moved?.from ?? null,
    origin_seq: event.moved?.originId ?? null,
  };
}

export function entryOf(row: EntryRow): LogEntry {
  const { kind, reason } = OUTCOME_CODES[row.outcome]!;
  return {
    eventId: row.seq,
    keyId: row.key_seq,
    signal: SIGNAL_CODES[row.signal]!,
    kind,
    reason,
    weight: row.weight,
    atMs: row.at_ms,
    actorId: row.actor_id ?? undefined,
    requestId: row.request_id ?? undefined,
    question: row.question ?? NO_QUESTION,
    sharedBy: row.shared_by ?? undefined,
    basePosition: row.base_position ?? undefined,
    hasQuery: row.query_seq !== null,
    isRemembered: row.trace !== null,
  };
}

export function keyedEntryOf(row: KeyedRow): KeyedEntry {
  return Object.assign(entryOf(row), {
    namespace: row.namespace,
    profileId: row.profile_id!,
    targetId: row.target_id!,
    claim:
      row.scorer_run_id === null
        ? undefined
        : new ScorerClaim(row.scorer_run_id, row.serve_ledger_id!),
    queryId: row.query_seq ?? undefined,
  });
}

export function logRowOf(row: WholeRow): LogRow {
  return Object.assign(keyedEntryOf(row), {
    receivedAtMs: row.received_at_ms,
    massBefore: row.mass_before ?? undefined,
    massAfter: row.mass_after ?? undefined,
    id: row.id ?? undefined,
    query: row.query ?? undefined,
    sketch: row.sketch ?? undefined,
    metadata: row.metadata ?? undefined,
    askerId: row.asker_id ?? undefined,
    moved:
      row.moved_from === null
        ? undefined
        : { from: row.moved_from, originId: row.origin_seq ?? undefined },
  });
}
