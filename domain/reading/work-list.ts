import { FoldGateError } from '../fold-gate-error';
import { quoted } from '../quoted';
import type { Readers } from '../ports/read-access';
import type { RequestPlace } from '../ports/request-repositories';
import {
  ungradedRequestOf,
  ungradedServesOf,
  type UngradedRequest,
  type UngradedServe,
} from '../requests/listed-request';
import { requestNotFound, type ServeRef } from '../requests/request';
import { placeOfServe } from '../requests/serve-id';

const REQUESTS_PER_READ = 32;

interface Listing {
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly after?: { readonly namespace?: string; readonly requestId: string };
  readonly limit: number;
}

export async function ungradedRequests(
  readers: Readers,
  { namespace, after, limit }: Listing,
): Promise<UngradedRequest[]> {
  const last = after && (await lastRequest(readers, namespace, after));
  return (await readers.requests.ungraded(namespace, last, limit)).map(ungradedRequestOf);
}

async function lastRequest(
  { requests }: Readers,
  namespace: string | undefined,
  after: NonNullable<Listing['after']>,
): Promise<RequestPlace> {
  const { requestId } = after;
  const stated = after.namespace ?? namespace;
  const [only, another] =
    stated === undefined ? await requests.namespacesOf(requestId, 2) : [stated];
  if (another !== undefined) {
    throw new FoldGateError(
      'INVALID_INPUT',
      `after is ${quoted(requestId)}, and several namespaces have a request of that id. Give the last request itself.`,
    );
  }
  const ref = { namespace: only ?? '*', requestId };
  const [last] = await requests.find([ref]);
  if (!last) throw requestNotFound(ref);
  return last;
}

/** `after` is a `serveLedgerId`. */
export async function ungradedServes(
  readers: Readers,
  { namespace, after, limit }: { namespace: string; after?: string; limit: number },
): Promise<UngradedServe[]> {
  const last =
    after === undefined ? after : await lastServe(readers, { namespace, serveLedgerId: after });
  const serves: UngradedServe[] = [];
  // The last serve's own request may have more.
  let place: RequestPlace | undefined = last && { atMs: last.atMs, rowId: last.rowId - 1 };
  do {
    const requests = await readers.requests.ungraded(namespace, place, REQUESTS_PER_READ);
    for (const request of requests)
      for (const serve of ungradedServesOf(request))
        if (request.rowId !== last?.rowId || serve.position > last.position) serves.push(serve);
    place = requests[REQUESTS_PER_READ - 1];
  } while (place && serves.length < limit);
  return serves.slice(0, limit);
}

/** Gives nothing for an old serve that has been removed. The list then starts again. */
async function lastServe({ requests }: Readers, ref: ServeRef) {
  const place = placeOfServe(ref.serveLedgerId);
  if (place) return place;
  const [request] = await requests.ofOldServes([ref]);
  const serve = request?.serves.find(({ oldId }) => oldId === ref.serveLedgerId);
  return serve && { atMs: request!.atMs, rowId: request!.rowId, position: serve.position };
}
