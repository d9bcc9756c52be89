import { FoldGateError } from '../fold-gate-error';
import { quoted, quotedList } from '../quoted';
import type { EventQuery } from '../gate/feedback-event';
import { compositeId } from '../gate/key';
import type { Question } from '../questions/question';
import type { Sketch } from '../questions/sketch';
import type { Holdout } from './holdout';

export const GRADES = ['used', 'ignored', 'contradicted'] as const;
export type Grade = (typeof GRADES)[number];

/** What live clicks have said of a serve so far. */
export type Click = 'passedOver' | 'used';

export interface RequestRef {
  readonly namespace: string;
  readonly requestId: string;
}

export interface ServeRef {
  readonly namespace: string;
  readonly serveLedgerId: string;
}

export function requestIdentity({ namespace, requestId }: RequestRef): string {
  return compositeId(namespace, requestId);
}

/** One question and the list that was shown for it. */
export interface NewRequest extends RequestRef {
  readonly profileId?: string;
  readonly actorId?: string;
  readonly query?: EventQuery;
  /** The features of its targets, if they were served as `rank` gave them. */
  readonly features?: string;
  /** The place of each target in the host's order, likewise. */
  readonly basePositions?: readonly number[];
  readonly consumerKind?: string;
  readonly variant?: string;
  /** JSON text. */
  readonly metadata?: string;
  readonly atMs: number;
  readonly targetIds: readonly string[];
  /** For a later page: how many targets the pages before it showed, and the last of those pages. */
  readonly skipped: number;
  readonly afterRowId?: number;
  /** Only for a first page. */
  readonly holdout?: Holdout;
}

export interface ServeCall extends NewRequest {
  readonly kind: 'serve';
  /** False for an id that foldgate made up, which cannot have been sent before. */
  readonly isNamed: boolean;
  /** If its id is stored with other targets, it is answered with those instead of being refused. */
  readonly takesStoredList: boolean;
  readonly receivedAtMs: number;
}

/** One target of a stored request, and the reactions to it so far. */
export interface Serve {
  /** From 1. */
  readonly position: number;
  /** Its place in the host's order, if that is known. */
  readonly basePosition?: number;
  readonly targetId: string;
  readonly profileId?: string;
  readonly grade?: Grade;
  readonly click?: Click;
  /** Only a serve from before schema version 3 has a stored id. See `serveIdOf`. */
  readonly oldId?: string;
}

/** The part of a stored request that a reaction to it depends on. */
export interface StoredRequest extends RequestRef {
  readonly rowId: number;
  /** The profile that `serve` was given. `attribute` can give a serve one later. */
  readonly profileId?: string;
  readonly actorId?: string;
  readonly atMs: number;
  /** In the order shown. */
  readonly serves: readonly Serve[];
  /** How many targets the pages before it showed. Its positions go on from there. */
  readonly skipped: number;
  /** How many of its serves were erased. */
  readonly erased: number;
  /** The features are dropped once the request has become an example, or no longer can. */
  readonly features?: string;
  readonly query?: { readonly question: Question; readonly queryId: number };
}

/** A request with all that is stored of it. */
export interface WholeRequest extends StoredRequest {
  readonly queryText: string | null;
  readonly sketch: Sketch | null;
  readonly consumerKind: string | null;
  readonly variant: string | null;
  /** JSON text. */
  readonly metadata: string | null;
  readonly holdout: Holdout | undefined;
}

export const servesOf = ({ targetIds, basePositions, profileId, skipped }: NewRequest): Serve[] =>
  targetIds.map((targetId, index) => ({
    position: skipped + index + 1,
    basePosition: basePositions?.[index],
    targetId,
    profileId,
  }));

export function requestNotFound({ namespace, requestId }: RequestRef): FoldGateError {
  return new FoldGateError(
    'NOT_FOUND',
    `Namespace ${quoted(namespace)} has no request ${quoted(requestId)}. Nothing was written. Check the namespace, and that serve() has finished. The request may also have been pruned or erased.`,
    { ids: [requestId] },
  );
}

export function targetsNotShown({ requestId }: RequestRef, ids: readonly string[]): FoldGateError {
  return new FoldGateError(
    'NOT_FOUND',
    `Request ${quoted(requestId)} did not show ${quotedList(ids)}. Nothing was written. Name a target that it showed.`,
    { ids },
  );
}

export function servesNotFound(namespace: string, ids: readonly string[]): FoldGateError {
  return new FoldGateError(
    'NOT_FOUND',
    `Namespace ${quoted(namespace)} has no serve ${quotedList(ids)}. Nothing was written. Check the namespace, or leave out the ids in error.ids if they were pruned or erased.`,
    { ids },
  );
}

export function requestIdTaken({ requestId }: RequestRef): FoldGateError {
  return new FoldGateError(
    'ID_CONFLICT',
    `requestId ${quoted(requestId)} is already used for another profile, actor, question or page, or for other targets. Give each request its own id.`,
  );
}
