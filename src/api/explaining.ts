import { eventQueryOf, type EventQuery } from '../../domain/gate/feedback-event';
import type { Profile } from '../../domain/gate/key';
import { BLANK_STATE } from '../../domain/gate/key-state';
import { NO_QUESTION } from '../../domain/questions/question';
import { DEFAULT_INFLUENCE } from '../../domain/ranking/rank';
import { NO_REACH, reachTo } from '../../domain/ranking/reach';
import { UNRATED } from '../../domain/ranking/recalled';
import { tallyVotes } from '../../domain/ranking/select-votes';
import { explanationOf, type Explanation } from '../../domain/reading/explanation';
import { latestEvents } from '../../domain/reading/latest-events';
import { weightiestEvents } from '../../domain/reading/weightiest-events';
import { ungradedRequestOf, type UngradedRequest } from '../../domain/requests/listed-request';
import { requestNotFound } from '../../domain/requests/request';
import { betaQuantile } from '../beta-quantile';
import { candidatesOf } from '../input/candidates';
import { embedding, queryOf, type Embedding } from '../input/embedding';
import { fields, invalid, parse } from '../input/parse';
import { id, keyFields, limit, listOf, namespace, pastedQuery } from '../input/values';
import type { Context, KeyInput } from './context';
import { rankAll } from './ranking';

export interface ExplainOptions {
  query?: string | undefined;
  embedding?: Embedding | undefined;
  /** The ids of all the candidates, in your own order. Without it, the target is ranked alone. */
  among?: readonly string[] | undefined;
  /** How many events to list. Default 10. */
  limit?: number | undefined;
}

export interface ExplainedRequest extends UngradedRequest {
  /** Whether a holdout gave it your own order. */
  readonly heldOut: boolean;
  readonly targets: {
    readonly targetId: string;
    /** Its place as it was shown, and that in your own order if it is known. */
    readonly position: number;
    readonly basePosition: number | null;
    /** As of now, among the targets that were shown. `null` for a request with no profile. */
    readonly now: Explanation | null;
  }[];
}

export interface Explaining {
  /** Lists the 10 latest events, or with a `query` those that weigh most for it. */
  explain(key: KeyInput, options?: ExplainOptions): Promise<Explanation>;
  /** The same for each target that a request showed, with that request's query. */
  explainRequest(input: {
    namespace?: string | undefined;
    requestId: string;
    limit?: number | undefined;
  }): Promise<ExplainedRequest>;
}

const oneKey = fields(keyFields);
const eventLimit = limit.default(10);
const explainOptions = fields({
  limit: eventLimit,
  query: pastedQuery,
  embedding,
  among: listOf(id).optional(),
});
const oneRequest = fields({ namespace, requestId: id, limit: eventLimit });

export function explaining(context: Context): Explaining {
  const { reads } = context;

  /** Ranks the list as `rank` does, and gives a function that explains any of its targets. */
  async function explainer(
    profile: Profile,
    among: readonly string[],
    asked: EventQuery | undefined,
    limit: number,
  ) {
    const candidates = candidatesOf(among, { id: String });
    const options = { ...profile, influence: DEFAULT_INFLUENCE };
    const { ranked, entrants, ranking } = await rankAll(context, candidates, asked, options);
    const reaches = reachTo(
      ranking,
      entrants.map(({ recalled }) => recalled),
    );
    const [{ nowMs, policy }, quantile] = [ranking, await betaQuantile()];

    return async (targetId: string): Promise<Explanation> => {
      const index = entrants.findIndex(({ candidate }) => candidate.targetId === targetId);
      const [target, reach] = [entrants[index]?.recalled ?? UNRATED, reaches[index] ?? NO_REACH];
      const found = await reads.snapshot(async (readers) => {
        const stored = await readers.keys.find({ ...profile, targetId });
        if (!stored) return { state: BLANK_STATE, events: [] };
        const { keyId, state } = stored;
        const events = await (reach.question !== NO_QUESTION
          ? weightiestEvents(readers, { keyId, target, reach }, ranking, limit)
          : latestEvents(readers, [stored], policy, limit));
        return { state, events };
      });
      const place = ranked.findIndex((entry) => entry.targetId === targetId);
      const { basePosition } = candidates.find((candidate) => candidate.targetId === targetId)!;
      const areVotesConfirmed = tallyVotes(
        target,
        reach,
        policy,
        ranking.isPersonal,
      ).isSameConfirmed;
      const placed = {
        areVotesConfirmed,
        reasons: ranked[place]?.reasons ?? {},
        basePosition,
        position: place + 1 || null,
      };
      return explanationOf({ ...found, ...placed }, nowMs, policy, quantile);
    };
  }

  return {
    async explain(input, options = {}) {
      const { targetId, ...profile } = parse(oneKey, input);
      const { limit, among = [targetId], ...asked } = parse(explainOptions, options, ['options']);
      if (!among.includes(targetId))
        throw invalid(['options', 'among'], 'must have the target that is explained');
      return (await explainer(profile, among, queryOf(asked, ['options']), limit))(targetId);
    },

    async explainRequest(input) {
      const { limit, ...ref } = parse(oneRequest, input);
      const [request] = await reads.read(({ requests }) => requests.find([ref]));
      if (!request) throw requestNotFound(ref);
      const { serves, queryText, sketch } = request;
      const listed = ungradedRequestOf(request);
      const { namespace, profileId } = listed;
      const among = serves
        .toSorted((a, b) => (a.basePosition ?? a.position) - (b.basePosition ?? b.position))
        .map(({ targetId }) => targetId);
      const asked = eventQueryOf(queryText ?? undefined, sketch ?? undefined);
      const explain = profileId && (await explainer({ namespace, profileId }, among, asked, limit));
      const targets = [];
      for (const { targetId, position, basePosition = null } of serves)
        targets.push({
          targetId,
          position,
          basePosition,
          now: explain ? await explain(targetId) : null,
        });
      return { ...listed, heldOut: request.holdout?.heldOut ?? false, targets };
    },
  };
}
