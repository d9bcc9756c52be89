import type { LogRow } from '../gate/feedback-event';
import type { ClampReason, LoggedKind } from '../gate/gate-outcome';
import { publicKey } from '../gate/key';
import { effectiveWeightOf } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { isImplicit, weightOf, type Signal } from '../gate/signal';
import { ERASED_QUESTION } from '../questions/question';

/** A log row as `history` and `exportEvents` give it. Times are epoch milliseconds. */
export interface LoggedEvent {
  readonly eventId: string;
  readonly namespace: string;
  /** `null` for the grade of a serve that had no profile. */
  readonly profileId: string | null;
  /** Empty for a vote on a request that showed nothing. */
  readonly targetId: string;
  /** `'reset'` is where a target started afresh, and `'moved'` is what it gained from another. */
  readonly signal: Signal | 'reset' | 'moved';
  /** Only with `'moved'`: the target that it came from, and its signal there. */
  readonly moved?: { readonly from: string; readonly signal: Signal };
  readonly at: number;
  readonly receivedAt: number;
  readonly mode: 'nominal' | 'forcedZero';
  /** Only with `'forcedZero'`: ranking remembers it all the same. */
  readonly rankingOnly?: true;
  readonly kind: LoggedKind;
  /** Only when it was clamped. */
  readonly reason?: ClampReason;
  readonly effectiveWeight: number;
  readonly massBefore?: number;
  readonly massAfter?: number;
  /** Only for an implicit event whose weight is not the policy's. */
  readonly weight?: number;
  readonly id?: string;
  readonly actorId?: string;
  readonly requestId?: string;
  /** Only for a vote on someone else's request: whose that was. */
  readonly askerId?: string;
  readonly query?: string;
  /** What is kept of the query's embedding. */
  readonly sketch?: string;
  /** A vote that had a query, until the person who asked it was erased. */
  readonly queryErased?: true;
  /** For a vote on a whole answer: the number of targets that share it. */
  readonly sharedBy?: number;
  /** For a vote on a request that was ranked: the target's place in the host's order. */
  readonly basePosition?: number;
  readonly claim?: { readonly scorerRunId: string; readonly serveLedgerId: string };
  readonly metadata?: unknown;
}

export function loggedEventOf(row: LogRow, policy: Policy): LoggedEvent {
  const { namespace, profileId, targetId } = publicKey(row);
  const event: { -readonly [Field in keyof LoggedEvent]: LoggedEvent[Field] } = {
    eventId: String(row.eventId),
    namespace,
    profileId,
    targetId,
    signal: row.moved ? 'moved' : row.signal,
    at: row.atMs,
    receivedAt: row.receivedAtMs,
    mode: row.kind === 'forcedZero' ? 'forcedZero' : 'nominal',
    kind: row.kind,
    effectiveWeight: effectiveWeightOf(row),
  };
  if (row.moved) event.moved = { from: row.moved.from, signal: row.signal as Signal };
  if (row.kind === 'forcedZero' && row.isRemembered) event.rankingOnly = true;
  if (row.reason) event.reason = row.reason;
  if (row.massBefore !== undefined) {
    event.massBefore = row.massBefore;
    event.massAfter = row.massAfter;
  }
  if (isImplicit(row.signal) && row.weight !== weightOf(row.signal, policy))
    event.weight = row.weight;
  if (row.id !== undefined) event.id = row.id;
  if (row.actorId !== undefined) event.actorId = row.actorId;
  if (row.requestId !== undefined) event.requestId = row.requestId;
  if (row.askerId !== undefined) event.askerId = row.askerId;
  if (row.query !== undefined) event.query = row.query;
  if (row.sketch !== undefined) event.sketch = row.sketch;
  if (row.question === ERASED_QUESTION) event.queryErased = true;
  if (row.sharedBy !== undefined) event.sharedBy = row.sharedBy;
  if (row.basePosition !== undefined) event.basePosition = row.basePosition;
  if (row.claim) {
    event.claim = { scorerRunId: row.claim.scorerRunId, serveLedgerId: row.claim.serveLedgerId };
  }
  if (row.metadata !== undefined) event.metadata = JSON.parse(row.metadata);
  return event;
}
