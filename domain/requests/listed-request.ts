import type { Holdout } from './holdout';
import type { Click, Grade, WholeRequest } from './request';
import { servedOf, serveIdOf, type Served } from './serve-id';

// A stored request, as the work lists and the export give it to callers.

interface Asked {
  readonly namespace: string;
  readonly requestId: string;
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
  readonly variant: string | null;
  readonly metadata?: unknown;
  /** In the order shown. */
  readonly targetIds: string[];
}

/** A request with all that is stored of it. */
export interface ExportedRequest extends UngradedRequest {
  /** What is kept of its embedding. */
  readonly sketch?: string;
  readonly holdout?: Holdout;
  readonly serves: (Omit<Served, 'requestId'> & {
    readonly profileId: string | null;
    readonly grade: Grade | null;
    readonly click: Click | null;
  })[];
}

function askedOf(request: WholeRequest, profileId: string | null = null): Asked {
  const { requestId, namespace, actorId = null, queryText, consumerKind, atMs } = request;
  return { requestId, namespace, actorId, query: queryText, consumerKind, at: atMs, profileId };
}

export function ungradedServesOf(request: WholeRequest): UngradedServe[] {
  return request.serves
    .filter(({ grade }) => grade === undefined)
    .map((serve) => Object.assign(servedOf(request, serve), askedOf(request, serve.profileId)));
}

export function ungradedRequestOf(request: WholeRequest): UngradedRequest {
  const { profileId, serves, variant, metadata } = request;
  return {
    ...askedOf(request, profileId ?? serves.find((serve) => serve.profileId)?.profileId),
    variant,
    targetIds: serves.map(({ targetId }) => targetId),
    ...(metadata !== null && { metadata: JSON.parse(metadata) as unknown }),
  };
}

export function exportedRequestOf(request: WholeRequest): ExportedRequest {
  const serves = request.serves.map((serve) => {
    const {
      targetId,
      position,
      basePosition,
      profileId = null,
      grade = null,
      click = null,
    } = serve;
    return {
      serveLedgerId: serveIdOf(request, serve),
      targetId,
      position,
      ...(basePosition && { basePosition }),
      profileId,
      grade,
      click,
    };
  });
  return {
    ...ungradedRequestOf(request),
    ...(request.sketch && { sketch: request.sketch }),
    ...(request.holdout && { holdout: request.holdout }),
    serves,
  };
}
