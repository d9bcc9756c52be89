import type { GateNumbers, Verdict } from './gate-outcome';
import { compositeId, type Key } from './key';
import type { WeighedRow } from './key-state';
import type { ScorerClaim } from './scorer-claim';
import { isImplicit, type Signal } from './signal';

/** A checked event on its way into the fold. */
export interface FeedbackEvent extends Key {
  readonly signal: Signal;
  /** `bare` takes up mass and writes no log row. */
  readonly mode: 'nominal' | 'forcedZero' | 'bare';
  readonly weight: number;
  readonly atMs: number;
  readonly receivedAtMs: number;
  readonly id?: string;
  readonly actorId?: string;
  readonly claim?: ScorerClaim;
  /** JSON text, or a function that makes it once the gate has decided. */
  readonly metadata?: string | ((gate: GateNumbers) => string | undefined);
  /** Its position in the caller's list, for messages. */
  readonly index?: number;
}

/** An event with the number under which its key is stored. */
export interface KeyedEvent {
  readonly keyId: number;
  readonly event: FeedbackEvent;
}

export interface NewLogRow extends KeyedEvent {
  readonly verdict: Verdict;
  readonly metadata: string | undefined;
}

/** A stored row, without the parts that no rule depends on. */
export interface LogEntry extends WeighedRow {
  readonly seq: number;
  readonly keyId: number;
  readonly actorId?: string;
}

export interface LogRow extends LogEntry, Key {
  readonly receivedAtMs: number;
  readonly massBefore?: number;
  readonly massAfter?: number;
  readonly id?: string;
  readonly claim?: ScorerClaim;
  readonly metadata?: string;
}

/** What an id stands for. Time and metadata are left out, because a retry may restamp them. */
export function eventIdentity(event: Key & Pick<FeedbackEvent, 'signal' | 'actorId'>): string {
  return compositeId(compositeId(event.profileId, event.targetId), event.signal, event.actorId);
}

export interface Voter {
  readonly keyId: number;
  readonly actorId: string;
}

/** An actor's latest explicit event on a key. A retraction counts: it still supersedes older ones. */
export interface Vote {
  readonly signal: Signal;
  readonly atMs: number;
}

/** Who votes with this event, if it is a vote or a retraction by a named actor. */
export function voterOf(
  keyId: number,
  { signal, actorId }: Pick<FeedbackEvent, 'signal' | 'actorId'>,
): Voter | undefined {
  return actorId === undefined || isImplicit(signal) ? undefined : { keyId, actorId };
}

export function voterIdentity(voter: Voter): string {
  return compositeId(voter.keyId, voter.actorId);
}
