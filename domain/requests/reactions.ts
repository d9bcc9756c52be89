import { FoldGateError } from '../fold-gate-error';
import { quoted } from '../quoted';
import type { FeedbackEvent } from '../gate/feedback-event';
import type { GateOutcome } from '../gate/gate-outcome';
import { NO_PROFILE, NO_TARGET } from '../gate/key';
import { ScorerClaim } from '../gate/scorer-claim';
import type { ImplicitSignal, Signal } from '../gate/signal';
import { bytesOf, MAX_BYTES_PER_CALL } from '../limits';
import {
  targetsNotShown,
  type Click,
  type Grade,
  type RequestRef,
  type Serve,
  type StoredRequest,
} from './request';
import { serveIdOf } from './serve-id';

export interface UseCall extends RequestRef {
  readonly kind: 'use';
  readonly targetIds: readonly string[];
  readonly scorerRunId?: string;
  readonly receivedAtMs: number;
}

export interface VoteCall extends RequestRef {
  readonly kind: 'vote';
  readonly signal: Exclude<Signal, ImplicitSignal>;
  readonly targetIds?: readonly string[];
  readonly actorId?: string;
  /** JSON text. */
  readonly metadata?: string;
  readonly receivedAtMs: number;
}

export interface GradeCall {
  readonly kind: 'grade';
  readonly namespace: string;
  readonly scorerRunId: string;
  readonly grades: readonly { readonly serveLedgerId: string; readonly grade: Grade }[];
  readonly receivedAtMs: number;
}

/** What `used` and `vote` answer with for each event, and for each named target that was not shown. */
export type TargetOutcome = (GateOutcome | { readonly kind: 'notShown' }) & {
  readonly targetId: string;
  readonly signal: Signal;
};

/** What a call says of one serve. */
export interface Reaction {
  /** Absent for a vote on a request that showed nothing. */
  readonly position?: number;
  readonly event: FeedbackEvent;
  /** The serve keeps these once the event is written. */
  readonly grade?: Grade;
  readonly click?: Click;
}

/** A target that was used is not passed over later. `earlier` is the serve's click so far. */
export const isOverruled = ({ click }: Reaction, earlier: Click | undefined) =>
  click === 'passedOver' && earlier === 'used';

/** False for a click that changes nothing about its serve. */
export const isNews = (reaction: Reaction, earlier: Click | undefined) =>
  !reaction.click || (reaction.click !== earlier && !isOverruled(reaction, earlier));

/** An event with the key, actor, query and time of a serve. */
function eventOn(
  request: StoredRequest,
  serve: Pick<Serve, 'profileId' | 'targetId'>,
  signal: Signal,
  receivedAtMs: number,
): { -readonly [Field in keyof FeedbackEvent]: FeedbackEvent[Field] } {
  return {
    namespace: request.namespace,
    profileId: serve.profileId ?? NO_PROFILE,
    targetId: serve.targetId,
    signal,
    // A profile is never guessed.
    mode: serve.profileId === undefined ? 'forcedZero' : 'nominal',
    atMs: request.atMs,
    receivedAtMs,
    actorId: request.actorId,
    requestId: request.requestId,
    requestRowId: request.rowId,
    query: request.query,
  };
}

export function gradeOn(
  request: StoredRequest,
  serve: Serve,
  { grade, hasWeight }: { grade: Grade; hasWeight: boolean },
  run: { scorerRunId: string; receivedAtMs: number },
): Reaction {
  const signal = grade === 'used' ? 'implicit_positive' : 'implicit_negative';
  const event = eventOn(request, serve, signal, run.receivedAtMs);
  event.claim = new ScorerClaim(run.scorerRunId, serveIdOf(request, serve));
  if (!hasWeight) event.mode = 'forcedZero';
  return { position: serve.position, event, grade };
}

/** Each target's first serve, or only those of `targetIds`, in the order shown. */
function firstServes(request: StoredRequest, targetIds?: readonly string[]): Serve[] {
  const first = new Map<string, Serve>();
  for (const serve of request.serves)
    if (!first.has(serve.targetId)) first.set(serve.targetId, serve);
  const wanted = new Set(targetIds ?? first.keys());
  return [...first.values()].filter(({ targetId }) => wanted.has(targetId));
}

/** An outcome for each named target that the request did not show. If it showed none of them, the call is refused. */
export function notShownIn(call: UseCall | VoteCall, request: StoredRequest): TargetOutcome[] {
  const named = new Set(call.targetIds);
  const missing = new Set(named);
  for (const { targetId } of request.serves) missing.delete(targetId);
  // An erased target's id is not kept, so any of as many unknown targets may have been shown.
  if (missing.size <= request.erased) return [];
  if (missing.size === named.size) throw targetsNotShown(request, [...missing]);
  const signal = call.kind === 'use' ? 'implicit_positive' : call.signal;
  return Array.from(missing, (targetId) => ({ targetId, signal, kind: 'notShown' }));
}

/** A target that was shown above a used one was passed over. Those below may not have been seen. */
export function usesOf(call: UseCall, request: StoredRequest): Reaction[] {
  const { scorerRunId, receivedAtMs } = call;
  const used = new Set(firstServes(request, call.targetIds));
  const lastPosition = [...used].at(-1)?.position ?? 0;
  const seen = new Set(firstServes(request).filter(({ position }) => position <= lastPosition));

  if (scorerRunId !== undefined) {
    return request.serves.map((serve) => {
      const verdict = {
        grade: used.has(serve) ? 'used' : 'ignored',
        hasWeight: seen.has(serve),
      } as const;
      const reaction = gradeOn(request, serve, verdict, { scorerRunId, receivedAtMs });
      // If nothing was used, the first target has failed. Otherwise ranking could never demote it.
      const hasFailed =
        call.targetIds.length === 0 && serve.position === request.skipped + 1 && !!serve.profileId;
      return hasFailed
        ? { ...reaction, event: { ...reaction.event, rankingOnly: true } }
        : reaction;
    });
  }
  return [...seen].map((serve) => {
    const click = used.has(serve) ? 'used' : 'passedOver';
    const signal = used.has(serve) ? 'implicit_positive' : 'implicit_negative';
    const event = eventOn(request, serve, signal, receivedAtMs);
    return { position: serve.position, event, click };
  });
}

/** Stands in for an asker with no id. A vote outlives its request, so it must say whose query it has. */
const ANONYMOUS_ASKER = 'foldgate:anonymous';

export function votesOf(call: VoteCall, request: StoredRequest): Reaction[] {
  const { signal, metadata, receivedAtMs, actorId = request.actorId } = call;
  const serves = firstServes(request, call.targetIds);
  if (serves.some(({ profileId }) => profileId === undefined)) {
    throw new FoldGateError(
      'INVALID_INPUT',
      `requestId ${quoted(request.requestId)} was served with no profile, so a vote would belong to no key. Give serve() a profileId, or attribute() its serves first.`,
    );
  }
  if (serves.length * bytesOf(metadata) > MAX_BYTES_PER_CALL) {
    throw new FoldGateError(
      'INVALID_INPUT',
      `metadata would be stored with each of ${serves.length} targets, and a call takes at most ${MAX_BYTES_PER_CALL} bytes. Shorten it, or name fewer targetIds.`,
    );
  }
  const askerId = actorId === request.actorId ? undefined : (request.actorId ?? ANONYMOUS_ASKER);
  const voteOn = (
    serve: Pick<Serve, 'profileId' | 'targetId' | 'basePosition'>,
    count?: number,
  ) => ({
    ...eventOn(request, serve, signal, receivedAtMs),
    mode: 'nominal' as const,
    atMs: receivedAtMs,
    actorId,
    askerId,
    sharedBy: signal === 'retraction' ? undefined : count,
    basePosition: serve.basePosition,
    metadata,
    onlyIfChanged: true,
  });
  if (request.serves.length === 0)
    return [{ event: voteOn({ profileId: request.profileId, targetId: NO_TARGET }, 0) }];
  const count = serves.length + request.erased;
  const sharedBy = !call.targetIds && count > 1 ? count : undefined;
  return serves.map((serve) => ({ position: serve.position, event: voteOn(serve, sharedBy) }));
}
