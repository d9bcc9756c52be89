import { countedVote, voterIdentity, voterOf } from '../../domain/gate/ballot';
import { BLANK_STATE, rowCountOf } from '../../domain/gate/key-state';
import type { Policy } from '../../domain/gate/policy';
import { posteriorOf, type Posterior } from '../../domain/gate/posterior';
import type { VoteSignal } from '../../domain/gate/signal';
import type { StoredKey } from '../../domain/ports/feedback-repositories';
import type { Readers } from '../../domain/ports/read-access';
import { NO_QUESTION, questionOf } from '../../domain/questions/question';
import { DEFAULT_INFLUENCE, rank } from '../../domain/ranking/rank';
import { explanationOf, type Explanation } from '../../domain/reading/explanation';
import { loggedEventOf, type LoggedEvent } from '../../domain/reading/logged-event';
import { recall } from '../../domain/reading/recall';
import { weightiestEvents } from '../../domain/reading/weightiest-events';
import { betaQuantile } from '../beta-quantile';
import { fields, parse } from '../input/parse';
import { eventId, id, keyFields, limit, listOf, profileFields, query } from '../input/values';
import type { Context, KeyInput, ProfileInput } from './context';

export interface History {
  /** Newest first, by arrival. */
  readonly events: LoggedEvent[];
  /** Pass it as `before` for the next page. Absent on the last. */
  readonly next?: string;
}

export interface Reading {
  /** The prior, for a key that has had no feedback. */
  posterior(key: KeyInput): Promise<Posterior>;
  /** In the order asked, from one read. */
  posteriors(input: ProfileInput & { targetIds: readonly string[] }): Promise<Posterior[]>;
  voteOf(input: KeyInput & { actorId: string }): Promise<VoteSignal | null>;
  /** `limit` defaults to 100. */
  history(
    key: KeyInput,
    options?: { limit?: number | undefined; before?: string | undefined },
  ): Promise<History>;
  /** Lists the 10 latest events, or with a `query` those that weigh most for it. */
  explain(
    key: KeyInput,
    options?: { limit?: number | undefined; query?: string | undefined },
  ): Promise<Explanation>;
}

const oneKey = fields(keyFields);
const manyTargets = fields({ ...profileFields, targetIds: listOf(id) });
const actorOnKey = fields({ ...keyFields, actorId: id });
const historyOptions = fields({ limit: limit.default(100), before: eventId.optional() });
const explainOptions = fields({ limit: limit.default(10), query: query.optional() });

export function reading({ reads, clock }: Context): Reading {
  async function latestEvents(
    { log }: Readers,
    keys: readonly StoredKey[],
    policy: Policy,
    limit: number,
    before?: number,
  ) {
    const events: LoggedEvent[] = [];
    for (const { keyId, state } of keys) {
      // Asking for no more than there are spares a search through the whole log.
      const count = Math.min(limit - events.length, rowCountOf(state.counts));
      if (count === 0) continue;
      for (const row of await log.newestOfKey(keyId, count, before))
        events.push(loggedEventOf(row, policy));
    }
    return events;
  }

  return {
    async posterior(input) {
      const key = parse(oneKey, input);
      const [evidence] = await reads.read(({ keys }) => keys.evidenceOf(key, [key.targetId]));
      return posteriorOf(evidence ?? BLANK_STATE, clock.now(), await reads.policy());
    },

    async posteriors(input) {
      const { targetIds, ...profile } = parse(manyTargets, input);
      const found = await reads.read(({ keys }) => keys.evidenceOf(profile, targetIds));
      const [nowMs, policy] = [clock.now(), await reads.policy()];
      return found.map((evidence) => posteriorOf(evidence ?? BLANK_STATE, nowMs, policy));
    },

    async voteOf(input) {
      const { actorId, ...key } = parse(actorOnKey, input);
      const ballot = await reads.snapshot(async ({ keys, votes }) => {
        const stored = await keys.find(key);
        if (!stored) return [];
        const voter = voterOf({ keyId: stored.keyId, actorId });
        return (await votes.ballotsOf([voter])).get(voterIdentity(voter)) ?? [];
      });
      return (countedVote(ballot)?.signal as VoteSignal | undefined) ?? null;
    },

    async history(input, options = {}) {
      const key = parse(oneKey, input);
      const { limit, before } = parse(historyOptions, options, ['options']);
      const policy = await reads.policy();
      // One more than asked tells whether there is another page.
      const events = await reads.snapshot(async (readers) =>
        latestEvents(readers, await readers.keys.findWithRetired(key), policy, limit + 1, before),
      );
      return events.length > limit
        ? { events: events.slice(0, limit), next: events[limit - 1]!.eventId }
        : { events };
    },

    async explain(input, options = {}) {
      const key = parse(oneKey, input);
      const { limit, query } = parse(explainOptions, options, ['options']);
      const [question, nowMs] = [questionOf(query), clock.now()];
      const { recalled, weights, policy } = await recall(reads, key, [key.targetId], {
        question,
        nowMs,
      });
      const asked = { question, nowMs, policy };
      const alone = { item: key, targetId: key.targetId, baseScore: 1 };
      const [ranked] = rank([alone], recalled, { ...asked, weights, influence: DEFAULT_INFLUENCE });
      const found = await reads.snapshot(async (readers) => {
        const stored = await readers.keys.find(key);
        const events = await (stored && asked.question !== NO_QUESTION
          ? weightiestEvents(readers, { ...stored, recalled: recalled[0]! }, asked, limit)
          : latestEvents(readers, stored ? [stored] : [], policy, limit));
        return { state: stored?.state ?? BLANK_STATE, events, reasons: ranked!.reasons };
      });
      return explanationOf(found, nowMs, policy, await betaQuantile());
    },
  };
}
