import { hashOf } from '../hash';
import type { Serve, StoredRequest } from './request';

// A serve's id says where the serve is stored, so it needs no index. It is the request's time, its
// row number, the serve's position, and a hash of the request's id that tells databases apart.
// Scorers' claims hold these ids, so the form must not change.
const SERVE_ID = /^(\d{1,15})-(\d{1,15})-(\d{1,5})-\d{1,10}$/;

type Request = Pick<StoredRequest, 'rowId' | 'atMs' | 'requestId'>;

/** One target of a request, as `serve` answers with it. */
export interface Served {
  readonly serveLedgerId: string;
  readonly requestId: string;
  readonly targetId: string;
  /** From 1. */
  readonly position: number;
  /** Its place in the host's order, if it was served as `rank` gave it. */
  readonly basePosition?: number;
}

export function serveIdOf({ atMs, rowId, requestId }: Request, { oldId, position }: Serve): string {
  return oldId ?? `${atMs}-${rowId}-${position}-${hashOf(requestId) >>> 1}`;
}

/** Gives nothing for an id of any other form, such as one from before schema version 3. */
export function placeOfServe(serveLedgerId: string) {
  const [, atMs, rowId, position] = SERVE_ID.exec(serveLedgerId) ?? [];
  if (atMs === undefined) return undefined;
  return { atMs: Number(atMs), rowId: Number(rowId), position: Number(position) };
}

export function servedOf(request: Request, serve: Serve): Served {
  const { targetId, position, basePosition } = serve;
  return {
    serveLedgerId: serveIdOf(request, serve),
    requestId: request.requestId,
    targetId,
    position,
    ...(basePosition && { basePosition }),
  };
}
