import { bytesOf } from '../limits';
import { NO_QUESTION, questionOf, type Asked, type Question } from '../questions/question';
import type { Sketch } from '../questions/sketch';
import { refusedField } from '../refusal';
import type { GateNumbers, Verdict } from './gate-outcome';
import { compositeId, type Key } from './key';
import type { WeighedRow } from './key-state';
import { capOf, type Policy } from './policy';
import type { ScorerClaim } from './scorer-claim';
import { isVote, type LoggedSignal } from './signal';

/** An event brings the text of its query, or takes the query that is stored with its request. */
export interface EventQuery extends Asked {
  /** A vote whose query was erased has neither of these two. */
  readonly text?: string;
  readonly queryId?: number;
}

export function eventQueryOf(text: string | undefined, sketch?: Sketch): EventQuery | undefined {
  const question = questionOf(text);
  return question === NO_QUESTION ? undefined : { question, text, sketch };
}

/** Requests and events that are written together store such a query once. */
export const queryIdentity = ({ text, sketch = '' }: EventQuery) => compositeId(text!, sketch);

/** Marks the copy that `move` makes of an event. */
export interface Moved {
  /** The target that it came from. */
  readonly from: string;
  /** The event that was first copied. It is not known for a copy that was imported. */
  readonly originId?: number;
}

/** A checked event on its way into the fold. */
export interface FeedbackEvent extends Key {
  readonly signal: LoggedSignal;
  /** `bare` is for `applyFoldGate`: the event takes up mass, and gets no log row. */
  readonly mode: 'nominal' | 'forcedZero' | 'bare';
  /** With `forcedZero`: the posterior gains nothing, but ranking may still remember the event. */
  readonly rankingOnly?: boolean;
  /** Absent for the policy's weight, which is not known until the event is written. */
  readonly weight?: number;
  readonly atMs: number;
  readonly receivedAtMs: number;
  readonly id?: string;
  readonly actorId?: string;
  readonly requestId?: string;
  /** Who made the request, if that is not who votes. Erasing them takes it off the vote. */
  readonly askerId?: string;
  /** Only for a reaction to a stored request. */
  readonly requestRowId?: number;
  readonly moved?: Moved;
  readonly query?: EventQuery;
  /** For a vote on a whole answer: the number of targets that share it. */
  readonly sharedBy?: number;
  /** For a vote on a request: the target's place in the host's order. */
  readonly basePosition?: number;
  readonly claim?: ScorerClaim;
  /** JSON text, or a function that makes it once the gate has decided. That event is sent alone. */
  readonly metadata?: string | ((gate: GateNumbers) => string | undefined);
  /** If set, `actorShare` and the sides' parts do not apply. Only the cap can clamp the event. */
  readonly ignoresShares?: boolean;
  /** If set, the vote is a duplicate when the same one already stands. */
  readonly onlyIfChanged?: boolean;
  /** Its position in the caller's list, for messages. */
  readonly index?: number;
}

/** The question under which an explicit event is kept in its voter's ballot. */
export function votedQuestionOf({ signal, query }: Pick<FeedbackEvent, 'signal' | 'query'>) {
  return isVote(signal) && query ? query.question : NO_QUESTION;
}

/** Refuses a stated weight that could never fold. */
export function assertWithinCap({ weight = 0, index }: FeedbackEvent, policy: Policy): void {
  if (weight <= capOf(policy)) return;
  throw refusedField(
    'INVALID_INPUT',
    index,
    'weight',
    `is ${weight}, above the cap of ${capOf(policy)}, so it could never fold.`,
  );
}

/** What the event counts towards the byte limits. */
export function eventBytes(event: FeedbackEvent): number {
  const metadata = typeof event.metadata === 'string' ? event.metadata : undefined;
  return bytesOf(metadata) + bytesOf(event.query?.text);
}

/** An event with the id under which its key is stored. */
export interface KeyedEvent {
  readonly keyId: number;
  readonly event: FeedbackEvent;
}

export interface NewLogRow extends KeyedEvent {
  readonly eventId: number;
  readonly weight: number;
  readonly verdict: Verdict;
  readonly metadata: string | undefined;
}

/** A stored row, without the parts that no rule depends on. */
export interface LogEntry extends WeighedRow {
  readonly eventId: number;
  readonly keyId: number;
  readonly actorId?: string;
  readonly requestId?: string;
  /** The question of a vote that was folded. For any other row it is `NO_QUESTION`. */
  readonly question: Question;
  readonly sharedBy?: number;
  readonly basePosition?: number;
  readonly isRemembered: boolean;
}

export interface KeyedEntry extends LogEntry, Key {
  readonly claim?: ScorerClaim;
  readonly queryId?: number;
}

export interface LogRow extends KeyedEntry {
  readonly receivedAtMs: number;
  readonly massBefore?: number;
  readonly massAfter?: number;
  readonly id?: string;
  readonly query?: string;
  readonly sketch?: Sketch;
  readonly askerId?: string;
  readonly moved?: Moved;
  readonly metadata?: string;
}

export function idInNamespace(event: Pick<FeedbackEvent, 'namespace' | 'id'>): string {
  return compositeId(event.namespace, event.id ?? '');
}

/** What an id stands for. Time and metadata are left out, because a retry may restamp them. */
export function eventIdentity(event: Key & Pick<FeedbackEvent, 'signal' | 'actorId'>): string {
  return compositeId(compositeId(event.profileId, event.targetId), event.signal, event.actorId);
}
