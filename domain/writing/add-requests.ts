import { assertRetained } from '../gate/retention';
import type { Unit } from '../ports/sql-access';
import { orRefusal, type Refusal } from '../refusal';
import { requestIdentity, requestIdTaken, type NewRequest, type Served } from '../requests/request';
import { Ledger } from './ledger';

export interface ServeCall extends NewRequest {
  readonly kind: 'serve';
  /** False for an id that foldgate made up, which cannot have been sent before. */
  readonly isNamed: boolean;
  /** If its id is stored with other targets, it is answered with those instead of being refused. */
  readonly takesStoredList: boolean;
  readonly receivedAtMs: number;
}

/**
 * Stores the requests that are new, and gives those by `requestIdentity`. Each call is `served` with
 * its serves as they were first stored.
 */
export async function addRequests(unit: Unit, calls: readonly ServeCall[]) {
  const served = new Map<ServeCall, readonly Served[] | Refusal>();
  const added = new Map<string, ServeCall>();
  if (calls.length === 0) return { served, added };
  const named = calls.filter(({ isNamed }) => isNamed);
  const [ledger, rowIds, reservedQueryIds, { retainedFromMs }] = await Promise.all([
    Ledger.lock(unit, named, []),
    unit.requests.reserve(calls.length),
    unit.queries.reserve(calls.filter(({ query }) => query !== undefined).length),
    unit.settings.get(),
  ]);

  for (const call of calls) {
    const answer = orRefusal(() => {
      const earlier = added.get(requestIdentity(call)) ?? asServed(ledger, call);
      if (earlier) {
        if (!isRepeatOf(earlier, call)) throw requestIdTaken(call);
        return earlier.serves.map((serve) => ({ ...serve }));
      }
      // A request before the cut could never be graded, and would block the scorer's work list.
      assertRetained(call, retainedFromMs);
      added.set(requestIdentity(call), call);
      return call.serves;
    });
    served.set(call, answer);
  }

  const requests = [...added.values()];
  const questions = new Map(
    requests.flatMap(({ query, question }) => (query === undefined ? [] : [[query, question]])),
  );
  const queryIds = await unit.queries.add(questions, reservedQueryIds);
  await Promise.all([
    unit.requests.add(requests, rowIds, queryIds),
    unit.serves.add(requests, rowIds),
  ]);
  return { served, added };
}

/** A request that is sent again must be the same one. Its time and its texts may be restamped. */
function isRepeatOf(earlier: Pick<NewRequest, 'profileId' | 'serves'>, call: ServeCall): boolean {
  const hasSameTargets =
    earlier.serves.length === call.serves.length &&
    earlier.serves.every(({ targetId }, index) => targetId === call.serves[index]!.targetId);
  return earlier.profileId === call.profileId && (hasSameTargets || call.takesStoredList);
}

function asServed(ledger: Ledger, call: ServeCall) {
  const shown = ledger.find(call);
  if (!shown) return undefined;
  const serves = shown.serves.map(({ serveLedgerId, targetId, position }): Served => ({
    serveLedgerId,
    requestId: call.requestId,
    targetId,
    position,
  }));
  return { profileId: shown.request.profileId, serves };
}
