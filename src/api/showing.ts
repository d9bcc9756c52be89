import { hash } from 'node:crypto';
import type { FoldGateError } from '../../domain/fold-gate-error';
import type { Policy } from '../../domain/gate/policy';
import { NO_QUESTION } from '../../domain/questions/question';
import { rank, type Candidate, type Ranked } from '../../domain/ranking/rank';
import { UNRATED } from '../../domain/ranking/recalled';
import { earlierPages, type EarlierPages } from '../../domain/reading/earlier-pages';
import { isHeldOut } from '../../domain/requests/holdout';
import { requestIdTaken, type RequestRef } from '../../domain/requests/request';
import type { Served } from '../../domain/requests/serve-id';
import { START_TRUST } from '../../domain/trust/trust';
import { candidatesOf, rankFields } from '../input/candidates';
import { fields, parse } from '../input/parse';
import { requestFields, requestOf, serveCall } from '../input/request';
import { id, numberWhere, timeout } from '../input/values';
import type { Context } from './context';
import type { FailSafe, Step } from './fail-safe';
import { rankAll, type RankOptions } from './ranking';
import type { RequestInput } from './serving';

export interface ShowOptions<Item> extends RankOptions<Item>, Omit<RequestInput, 'profileId'> {
  /** The `requestId` of the page before. What that and the pages before it showed is left out. */
  after?: string | undefined;
  /** The share of actors, from 0 to 1, who get your own order, so that `report` can measure the gain. */
  holdout?: number | undefined;
  /** How long to wait for the database. Default 1,000. */
  timeoutMs?: number | undefined;
}

export interface Shown<Item> {
  /** For `used` and `vote`. */
  readonly requestId: string;
  readonly ranked: Ranked<Item>[];
  /** Whether `holdout` gave this request your own order. */
  readonly heldOut: boolean;
  /** The database failed or was too slow. The order may be your own, and the request not stored. */
  readonly error?: FoldGateError;
}

export interface Showing {
  /** Ranks the candidates, and notes the first `limit` as shown. A stored `requestId` gives its list again. */
  show<Item>(candidates: readonly Item[], options: ShowOptions<Item>): Promise<Shown<Item>>;
}

const DEFAULT_TIMEOUT_MS = 1000;
/** A search waits this part of its timeout for a new fit of trust. */
const TRUST_WAIT = 0.25;

const sha256InHex = (text: string) => hash('sha256', text);

const showOptions = fields({
  ...requestFields,
  ...rankFields,
  after: id.optional(),
  holdout: numberWhere('a number from 0 to 1', (share) => share >= 0 && share <= 1).default(0),
  timeoutMs: timeout.default(DEFAULT_TIMEOUT_MS),
});

/** In a host's transaction there is no `failSafe`, because the host must learn of any failure. */
export function showing(context: Context, failSafe?: FailSafe): Showing {
  return {
    async show<Item>(given: readonly Item[], stated: ShowOptions<Item>) {
      const options = parse(showOptions, stated, ['options']);
      const candidates = candidatesOf(given, options);
      const request = requestOf(options, context.clock.now());
      const { namespace, requestId, query } = request;
      const { after, limit, actorId, holdout: share } = options;

      const trustWaitMs = failSafe && options.timeoutMs * TRUST_WAIT;
      let earlier: EarlierPages | undefined;
      let page: Ranked<Item>[] | undefined;
      const pageOf = (all: Ranked<Item>[]) =>
        all.filter(({ targetId }) => !earlier?.targetIds.has(targetId)).slice(0, limit);
      let heldOut = isHeldOut(actorId ?? requestId, share, sha256InHex);
      const rankAndServe = async (step: Step) => {
        if (after !== undefined) {
          earlier = await step('read', () =>
            earlierPages(context.reads, { namespace, requestId: after }),
          );
          // All the pages of a request are on one side.
          heldOut = isHeldOut(actorId ?? earlier.firstRequestId, share, sha256InHex);
        }
        const learnt = await step('read', () =>
          rankAll(context, candidates, query, options, trustWaitMs),
        );
        const ranked = heldOut
          ? rank(learnt.entrants, { ...learnt.ranking, influence: 0, draw: undefined })
          : learnt.ranked;
        const holdout =
          share > 0 && !earlier ? { share, heldOut, changed: hasNewFirst(learnt) } : undefined;
        const call = serveCall(request, (page = pageOf(ranked)), { earlier, holdout });
        const served = await step('write', () => context.writer.write(call));
        const isAsRanked =
          served.length === page.length &&
          served.every(({ targetId }, index) => targetId === call.targetIds[index]);
        if (!isAsRanked) page = asServed(ranked, candidates, served, request);
      };
      const error = await (failSafe?.run(options.timeoutMs, rankAndServe) ??
        rankAndServe((_, work) => work()));
      const ranked = page ?? pageOf(unmoved(candidates, failSafe!.policy));
      return { requestId, ranked, heldOut, ...(error && { error }) };
    },
  };
}

/** Whether feedback has put another target first. A pinned one is first without it too. */
function hasNewFirst({ ranked, entrants }: Awaited<ReturnType<typeof rankAll>>): boolean {
  const first = entrants.find(({ isPinned }) => isPinned) ?? entrants[0];
  return first?.candidate.targetId !== ranked[0]?.targetId;
}

/** The host's own list, for when nothing can be read. */
function unmoved<Item>(candidates: readonly Candidate<Item>[], policy: Policy): Ranked<Item>[] {
  const { weights } = START_TRUST;
  return rank(
    candidates.map((candidate) => ({ candidate, recalled: UNRATED })),
    {
      question: NO_QUESTION,
      weights,
      policy,
      actors: 0,
      isPersonal: false,
      influence: 0,
      nowMs: 0,
    },
  );
}

/** The entries for a list that was stored before, without those that have been hidden since. */
function asServed<Item>(
  all: Ranked<Item>[],
  candidates: readonly Candidate<Item>[],
  served: Served[],
  request: RequestRef,
): Ranked<Item>[] {
  const entries = new Map(all.map((entry) => [entry.targetId, entry]));
  const given = new Set(candidates.map(({ targetId }) => targetId));
  return served.flatMap(({ targetId }) => {
    if (!given.has(targetId)) throw requestIdTaken(request);
    return entries.get(targetId) ?? [];
  });
}
