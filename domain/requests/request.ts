import { FoldGateError } from '../fold-gate-error';
import { quoted, quotedList } from '../quoted';
import { compositeId } from '../gate/key';
import type { Question } from '../questions/question';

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

/** One target of a request. */
export interface Served {
  readonly serveLedgerId: string;
  readonly requestId: string;
  readonly targetId: string;
  /** From 1. */
  readonly position: number;
}

/** One question and the list that was shown for it. */
export interface NewRequest extends RequestRef {
  readonly profileId?: string;
  readonly actorId?: string;
  readonly query?: string;
  readonly question: Question;
  /** Those of its targets, if they were served as `rank` gave them. */
  readonly features?: string;
  readonly consumerKind?: string;
  readonly variant?: string;
  /** JSON text. */
  readonly metadata?: string;
  readonly atMs: number;
  readonly serves: readonly Served[];
}

/** The part of a stored request that a reaction to it depends on. */
export interface StoredRequest extends RequestRef {
  readonly rowId: number;
  /** As `serve` was given it. A serve can get its own later. */
  readonly profileId?: string;
  readonly actorId?: string;
  readonly atMs: number;
  /** How many of its serves were erased. */
  readonly erased: number;
  readonly query?: { readonly question: Question; readonly queryId: number };
}

export interface StoredServe extends ServeRef {
  readonly rowId: number;
  readonly requestRowId: number;
  readonly targetId: string;
  readonly position: number;
  profileId?: string;
  grade?: Grade;
  click?: Click;
}

/** A stored request with its serves, in the order shown. */
export interface Shown {
  readonly request: StoredRequest;
  readonly serves: readonly StoredServe[];
}

interface Asked {
  readonly namespace: string;
  readonly profileId: string | null;
  readonly actorId: string | null;
  readonly query: string | null;
  readonly consumerKind: string | null;
  /** Epoch milliseconds. */
  readonly at: number;
}

/** An entry of the work list of a scorer that grades single serves. */
export interface UngradedServe extends Served, Asked {}

/** An entry of the work list of a scorer that grades whole requests. */
export interface UngradedRequest extends Asked {
  readonly requestId: string;
  readonly variant: string | null;
  readonly metadata?: unknown;
  /** In the order shown. */
  readonly targetIds: string[];
}

/** A request with all that is stored of it. */
export interface ExportedRequest extends UngradedRequest {
  readonly serves: (Omit<Served, 'requestId'> & {
    readonly profileId: string | null;
    readonly grade: Grade | null;
    readonly click: Click | null;
  })[];
}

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
    `Request ${quoted(requestId)} did not show ${quotedList(ids)}. Nothing was written. Leave out the targets in error.ids.`,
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
    `requestId ${quoted(requestId)} is already used for another profile or other targets. Give each request its own id.`,
  );
}
