import { FoldGateError } from '../fold-gate-error';
import { quoted } from '../quoted';
import type { Readers } from '../ports/read-access';
import { requestNotFound, type UngradedRequest } from '../requests/request';

interface Listing {
  /** Absent for all namespaces. */
  readonly namespace?: string;
  readonly after?: { readonly namespace?: string; readonly requestId: string };
  readonly limit: number;
}

export async function ungradedRequests(
  { requests }: Readers,
  { namespace, after, limit }: Listing,
): Promise<UngradedRequest[]> {
  if (!after) return requests.ungraded(namespace, undefined, limit);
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
  return requests.ungraded(namespace, last, limit);
}
