import { explanationOf, type Explanation } from '../../domain/feedback/explanation';
import { loggedEventOf, type LoggedEvent } from '../../domain/feedback/logged-event';
import { posteriorOf, posteriorsOf, type Posterior } from '../../domain/feedback/posterior';
import type { Key } from '../../domain/gate/key';
import { BLANK_STATE, isVote } from '../../domain/gate/key-state';
import type { VoteSignal } from '../../domain/gate/signal';
import { checked, expected, fields, parse } from '../input/parse';
import { id, keyFields, limit, listOf, profileFields } from '../input/values';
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
  history(key: KeyInput, options?: { limit?: number; before?: string }): Promise<History>;
  /** `limit` is the number of latest events, 10 by default. */
  explain(key: KeyInput, options?: { limit?: number }): Promise<Explanation>;
}

const oneKey = fields(keyFields);
const manyTargets = fields({ ...profileFields, targetIds: listOf(id) });
const voter = fields({ ...keyFields, actorId: id });
const eventId = checked<string>((value) =>
  typeof value === 'string' && /^\d{1,15}$/.test(value)
    ? undefined
    : expected("an earlier page's next", value),
);
const historyOptions = fields({ limit: limit.default(100), before: eventId.optional() });
const explainOptions = fields({ limit: limit.default(10) });

export function reading({ reads, policy, clock }: Context): Reading {
  const stateAndEvents = (key: Key, count: number, beforeSeq?: number) =>
    reads.snapshot(async ({ keys, log }) => {
      const stored = await keys.find(key);
      const rows = stored ? await log.newestOfKey(stored.keyId, count, beforeSeq) : [];
      return {
        state: stored?.state ?? BLANK_STATE,
        events: rows.map((row) => loggedEventOf(row, policy)),
      };
    });

  return {
    async posterior(input) {
      const key = parse(oneKey, input);
      const stored = await reads.read(({ keys }) => keys.find(key));
      return posteriorOf(stored?.state ?? BLANK_STATE, clock.now(), policy);
    },

    async posteriors(input) {
      const { targetIds, ...profile } = parse(manyTargets, input);
      const evidence = await reads.read(({ keys }) => keys.evidenceOf(profile, targetIds));
      return posteriorsOf(targetIds, evidence, clock.now(), policy);
    },

    async voteOf(input) {
      const { actorId, ...key } = parse(voter, input);
      const [vote] = await reads.snapshot(async ({ keys, log }) => {
        const stored = await keys.find(key);
        return stored ? (await log.votesOf([{ keyId: stored.keyId, actorId }])).values() : [];
      });
      return isVote(vote?.signal) ? vote.signal : null;
    },

    async history(input, options = {}) {
      const { limit, before } = parse(historyOptions, options, ['options']);
      const beforeSeq = before === undefined ? undefined : Number(before);
      // One more than asked tells whether there is another page.
      const { events } = await stateAndEvents(parse(oneKey, input), limit + 1, beforeSeq);
      return events.length > limit
        ? { events: events.slice(0, limit), next: events[limit - 1]!.eventId }
        : { events };
    },

    async explain(input, options = {}) {
      const { limit } = parse(explainOptions, options, ['options']);
      const found = await stateAndEvents(parse(oneKey, input), limit);
      // Loaded on first use: it takes longer to load than the rest of foldgate.
      const { default: quantile } = await import('@stdlib/stats-base-dists-beta-quantile');
      return explanationOf(found, clock.now(), policy, quantile);
    },
  };
}
