import { distinct } from '../lists';
import { assertRetained } from '../gate/retention';
import type { Unit } from '../ports/sql-access';
import { NO_QUESTION, type Asked } from '../questions/question';
import { orRefusal, type Refusal } from '../refusal';
import {
  requestIdentity,
  requestIdTaken,
  servesOf,
  type ServeCall,
  type StoredRequest,
} from '../requests/request';
import { servedOf, type Served } from '../requests/serve-id';

type Stored = Omit<StoredRequest, 'query' | 'erased'> & { readonly query?: Asked };

/**
 * Stores the requests that are new, and gives those as `added`, by `requestIdentity`. Each call is
 * `served` with its serves as they were first stored.
 */
export async function addRequests(unit: Unit, calls: readonly ServeCall[]) {
  const served = new Map<ServeCall, Served[] | Refusal>();
  const added = new Map<string, ServeCall>();
  if (calls.length === 0) return { served, added };

  const [found, rowIds, reservedQueryIds, { retainedFromMs }] = await Promise.all([
    unit.requests.lockNamed(
      distinct(
        calls.filter(({ isNamed }) => isNamed),
        requestIdentity,
      ),
    ),
    unit.requests.reserve(calls.length),
    unit.queries.reserve(calls.filter(({ query }) => query !== undefined).length),
    unit.settings.get(),
  ]);
  const stored = new Map<string, Stored>(
    found.map((request) => [requestIdentity(request), request]),
  );

  function serve(call: ServeCall): Served[] {
    const identity = requestIdentity(call);
    let request = stored.get(identity);
    if (request && !isRepeatOf(request, call)) throw requestIdTaken(call);
    if (!request) {
      // A request before the cut could never be graded, and would block the scorer's work list.
      assertRetained(call, retainedFromMs);
      request = { ...call, rowId: rowIds[added.size]!, serves: servesOf(call) };
      stored.set(identity, request);
      added.set(identity, call);
    }
    return request.serves.map((each) => servedOf(request, each));
  }
  for (const call of calls)
    served.set(
      call,
      orRefusal(() => serve(call)),
    );

  const requests = [...added.values()];
  const queries = requests.flatMap(({ query }) => query ?? []);
  await unit.requests.add(requests, rowIds, await unit.queries.add(queries, reservedQueryIds));
  return { served, added };
}

/** A request that is sent again must be the same one. Its time, its labels and its metadata may differ. */
function isRepeatOf(
  { profileId, actorId, query, skipped, serves }: Stored,
  call: ServeCall,
): boolean {
  const hasSameTargets =
    serves.length === call.targetIds.length &&
    serves.every(({ targetId }, index) => targetId === call.targetIds[index]);
  const isSameAsking =
    profileId === call.profileId &&
    actorId === call.actorId &&
    skipped === call.skipped &&
    (query?.question ?? NO_QUESTION) === (call.query?.question ?? NO_QUESTION);
  return isSameAsking && (hasSameTargets || call.takesStoredList);
}
