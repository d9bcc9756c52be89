import type { FeedbackEvent } from '../../../domain/gate/feedback-event';
import { ScorerClaim } from '../../../domain/gate/scorer-claim';
import type { SpooledRow } from '../../../domain/ports/import-spool';

/** A list rather than an object, because the names would take as much room as the values. */
export type Packed = [
  statedAtMs: number | null,
  source: number,
  line: number,
  namespace: string,
  profileId: string,
  targetId: string,
  signal: FeedbackEvent['signal'],
  mode: FeedbackEvent['mode'],
  actorId: string | null,
  seldom: Partial<FeedbackEvent> & { notBeforeMs?: number },
];

export function packed({ event, statedAtMs, notBeforeMs, source, line }: SpooledRow): Packed {
  const { namespace, profileId, targetId, signal, mode, actorId = null } = event;
  const { weight, id, requestId, query, sharedBy, moved, claim, metadata } = event;
  const seldom = {
    weight,
    id,
    requestId,
    query,
    sharedBy,
    moved,
    claim,
    metadata,
    notBeforeMs: notBeforeMs || undefined,
  };
  const at = statedAtMs ?? null;
  return [at, source, line, namespace, profileId, targetId, signal, mode, actorId, seldom];
}

export function unpacked(rowId: number, row: Packed, nowMs: number) {
  const [at, source, line, namespace, profileId, targetId, signal, mode, actorId, seldom] = row;
  const { weight, id, requestId, query, sharedBy, moved, claim, metadata } = seldom;
  const event: FeedbackEvent = {
    namespace,
    profileId,
    targetId,
    signal,
    mode,
    weight,
    atMs: Math.min(at ?? nowMs, nowMs),
    receivedAtMs: nowMs,
    id,
    actorId: actorId ?? undefined,
    requestId,
    query,
    sharedBy,
    moved,
    claim: claim && new ScorerClaim(claim.scorerRunId, claim.serveLedgerId),
    metadata,
  };
  return {
    rowId,
    event,
    statedAtMs: at ?? undefined,
    notBeforeMs: seldom.notBeforeMs ?? 0,
    source,
    line,
  };
}
