import type { LogEntry, LogRow, NewLogRow } from '../../domain/gate/feedback-event';
import type { LoggedKind } from '../../domain/gate/gate-outcome';
import { ScorerClaim } from '../../domain/gate/scorer-claim';
import type { Signal } from '../../domain/gate/signal';
import type { KeyedEntry } from '../../domain/ports/repositories';
import type { Input, Row } from '../sql/connection';

// Stored by position, so new names may only be added at the end.
const SIGNAL_CODES: readonly Signal[] = [
  'implicit_positive',
  'implicit_negative',
  'explicit_positive',
  'explicit_negative',
  'correction',
  'retraction',
];
const OUTCOME_CODES: readonly LoggedKind[] = ['folded', 'clamped', 'forcedZero', 'superseded'];

export const FIRST_EXPLICIT_CODE = SIGNAL_CODES.indexOf('explicit_positive');
export const FOLDED_CODE = OUTCOME_CODES.indexOf('folded');

export const ENTRY_COLUMNS = [
  'key_seq',
  'signal',
  'outcome',
  'weight',
  'at_ms',
  'actor_id',
] as const;
export const CLAIM_COLUMNS = ['namespace', 'scorer_run_id', 'serve_ledger_id'] as const;
export const DETAIL_COLUMNS = [
  'received_at_ms',
  'mass_before',
  'mass_after',
  'id',
  'metadata',
] as const;

export const signalOf = (code: unknown): Signal => SIGNAL_CODES[Number(code)]!;
export const optionalText = (value: unknown) => (value ?? undefined) as string | undefined;
const optionalNumber = (value: unknown) => (value === null ? undefined : Number(value));

/** For `seq` and the entry, claim and detail columns. */
export function logValues(seq: number, { keyId, event, verdict, metadata }: NewLogRow): Input {
  return [
    seq,
    keyId,
    SIGNAL_CODES.indexOf(event.signal),
    OUTCOME_CODES.indexOf(verdict.kind),
    event.weight,
    event.atMs,
    event.actorId ?? null,
    event.namespace,
    event.claim?.scorerRunId ?? null,
    event.claim?.serveLedgerId ?? null,
    event.receivedAtMs,
    verdict.massBefore ?? null,
    verdict.massAfter ?? null,
    event.id ?? null,
    metadata ?? null,
  ];
}

/** From `seq` and the entry columns. */
export function entryOf(row: Row): LogEntry {
  return {
    seq: Number(row[0]),
    keyId: Number(row[1]),
    signal: signalOf(row[2]),
    kind: OUTCOME_CODES[Number(row[3])]!,
    weight: Number(row[4]),
    atMs: Number(row[5]),
    actorId: optionalText(row[6]),
  };
}

/** From those, the claim columns, the profile and the target. */
export function keyedEntryOf(row: Row): KeyedEntry {
  return Object.assign(entryOf(row), {
    namespace: row[7] as string,
    claim: row[8] === null ? undefined : new ScorerClaim(row[8] as string, row[9] as string),
    profileId: row[10] as string,
    targetId: row[11] as string,
  });
}

/** From all those and the detail columns. */
export function logRowOf(row: Row): LogRow {
  return Object.assign(keyedEntryOf(row), {
    receivedAtMs: Number(row[12]),
    massBefore: optionalNumber(row[13]),
    massAfter: optionalNumber(row[14]),
    id: optionalText(row[15]),
    metadata: optionalText(row[16]),
  });
}
