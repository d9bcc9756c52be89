import { countedVote, voterIdentity, voterOf } from '../../domain/gate/ballot';
import { BLANK_STATE } from '../../domain/gate/key-state';
import { posteriorOf, type Posterior } from '../../domain/gate/posterior';
import type { VoteSignal } from '../../domain/gate/signal';
import { latestEvents } from '../../domain/reading/latest-events';
import type { LoggedEvent } from '../../domain/reading/logged-event';
import { fields, parse } from '../input/parse';
import { eventId, id, keyFields, limit, listOf, profileFields } from '../input/values';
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
}

const oneKey = fields(keyFields);
const manyTargets = fields({ ...profileFields, targetIds: listOf(id) });
const actorOnKey = fields({ ...keyFields, actorId: id });
const historyOptions = fields({ limit: limit.default(100), before: eventId.optional() });

export function reading({ reads, clock }: Context): Reading {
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
  };
}
