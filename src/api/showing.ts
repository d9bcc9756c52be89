import type { FoldGateError } from '../../domain/fold-gate-error';
import type { Policy } from '../../domain/gate/policy';
import { NO_QUESTION } from '../../domain/questions/question';
import { rank, type Candidate, type Ranked } from '../../domain/ranking/rank';
import { UNRATED } from '../../domain/ranking/recalled';
import { earlierPages, type EarlierPages } from '../../domain/reading/earlier-pages';
import { requestIdTaken, type RequestRef } from '../../domain/requests/request';
import type { Served } from '../../domain/requests/serve-id';
import { START_TRUST } from '../../domain/trust/trust';
import { candidatesOf, rankFields } from '../input/candidates';
import { fields, parse } from '../input/parse';
import { requestFields, requestOf, serveCall } from '../input/request';
import { id, timeout } from '../input/values';
import type { Context } from './context';
import type { FailSafe, Step } from './fail-safe';
import { rankAll, type RankOptions } from './ranking';
import type { RequestInput } from './serving';

export interface ShowOptions<Item> extends RankOptions<Item>, Omit<RequestInput, 'profileId'> {
  /** The `requestId` of the page before. What that and the pages before it showed is left out. */
  after?: string | undefined;
  /** How long to wait for the database. Default 1,000. */
  timeoutMs?: number | undefined;
}

export interface Shown<Item> {
  /** For `used` and `vote`. */
  readonly requestId: string;
  readonly ranked: Ranked<Item>[];
  /** The database failed or was too slow. The order may be your own, and the request not stored. */
  readonly error?: FoldGateError;
}

export interface Showing {
  /** Ranks the candidates, and notes the first `limit` as shown. A stored `requestId` gives its list again. */
  show<Item>(candidates: readonly Item[], options: ShowOptions<Item>): Promise<Shown<Item>>;
}

const DEFAULT_TIMEOUT_MS = 1000;

const showOptions = fields({
  ...requestFields,
  ...rankFields,
  after: id.optional(),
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
      const { after, limit } = options;

      let earlier: EarlierPages | undefined;
      let page: Ranked<Item>[] | undefined;
      const pageOf = (all: Ranked<Item>[]) =>
        all.filter(({ targetId }) => !earlier?.targetIds.has(targetId)).slice(0, limit);
      const rankAndServe = async (step: Step) => {
        if (after !== undefined)
          earlier = await step('read', () =>
            earlierPages(context.reads, { namespace, requestId: after }),
          );
        const { ranked } = await step('read', () => rankAll(context, candidates, query, options));
        const call = serveCall(request, (page = pageOf(ranked)), true, earlier);
        const served = await step('write', () => context.writer.write(call));
        const isAsRanked =
          served.length === page.length &&
          served.every(({ targetId }, index) => targetId === call.targetIds[index]);
        if (!isAsRanked) page = asServed(ranked, candidates, served, request);
      };
      const error = await (failSafe?.run(options.timeoutMs, rankAndServe) ??
        rankAndServe((_, work) => work()));
      if (!error) return { requestId, ranked: page! };
      return { requestId, ranked: page ?? pageOf(unmoved(candidates, failSafe!.policy)), error };
    },
  };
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
