import type { Vote, VoteGroups } from '../gate/ballot';
import { BLANK_STATE, type RankedState } from '../gate/key-state';
import { NO_VOTES } from '../gate/signal';
import type { Trace } from '../memory/trace';
import { IN_REQUEST, isActor } from '../memory/voice';
import {
  packed,
  queryNumbers,
  type PackedQueries,
  type QueryNumbers,
} from '../questions/packed-queries';

/** All that ranking reads of one target. Its size has a bound, however much is stored. */
export interface Recalled {
  readonly state: RankedState;
  /** Newest first. */
  readonly events: readonly RecalledEvent[];
  /** The query of each event. */
  readonly queries: PackedQueries;
  /** All votes that name the target, for the very same question and for none. */
  readonly sameVotes: VoteGroups;
  readonly generalVotes: VoteGroups;
  /** The `recalledVotes` of each of the latest voters. */
  readonly voters: readonly (readonly RecalledVote[])[];
  /** The question of each of those votes, at its `index`. */
  readonly votedQueries: PackedQueries;
}

export interface RecalledEvent extends Omit<Trace, 'occasion'> {
  /** 0 if another event of its request counts in its place. */
  readonly weight: number;
  /** The weight of the newer events that have its question and its side. */
  readonly newerWeight: number;
}

export type RecalledVote = Omit<Vote, 'requestId'> & { readonly index?: number };

export const UNVOTED: VoteGroups = {
  withActor: NO_VOTES,
  withoutActor: NO_VOTES,
  overridden: NO_VOTES,
};

export const UNRATED: Recalled = {
  state: BLANK_STATE,
  events: [],
  queries: packed([]),
  sameVotes: UNVOTED,
  generalVotes: UNVOTED,
  voters: [],
  votedQueries: packed([]),
};

/** The target without the events that came after a time. */
export function asOf(atMs: number, target: Recalled): Recalled {
  if (!target.events.some((event) => event.atMs > atMs)) return target;
  const events = target.events.map((event) =>
    event.atMs > atMs ? { ...event, weight: 0 } : event,
  );
  return { ...target, events };
}

/** Works out what does not depend on the asked question, so that a cache can keep it. */
export function recalledEvents(
  memory: readonly Trace[],
  queries: readonly QueryNumbers[],
): Pick<Recalled, 'events' | 'queries'> {
  // A request counts once. A target that was passed over and then used counts as used.
  const counted = new Map<number, Trace>();
  const eventsByVoice = new Map<number, number>();
  for (const trace of memory) {
    if (trace.weight > 0 || !counted.has(trace.occasion)) counted.set(trace.occasion, trace);
    eventsByVoice.set(trace.voice, (eventsByVoice.get(trace.voice) ?? 0) + 1);
  }
  const weights = new Map<number, number>();
  const events = memory.map((trace, index): RecalledEvent => {
    const { atMs, eventId, voice } = trace;
    const weight = counted.get(trace.occasion) === trace ? trace.weight : 0;
    const group = weight > 0 ? queries[index]![0]! : ~queries[index]![0]!;
    const newerWeight = weights.get(group) ?? 0;
    weights.set(group, newerWeight + Math.abs(weight));
    // An actor with only one event cannot reach their share, so ranking need not track them.
    const isAlone = isActor(voice) && eventsByVoice.get(voice) === 1;
    return { atMs, eventId, weight, voice: isAlone ? IN_REQUEST : voice, newerWeight };
  });
  return { events, queries: packed(queries) };
}

export function recalledVoters(
  ballots: readonly (readonly RecalledVote[])[],
): Pick<Recalled, 'voters' | 'votedQueries'> {
  const queries: QueryNumbers[] = [];
  const voters = ballots.map((votes) =>
    votes.map((vote) => Object.assign(vote, { index: queries.push(queryNumbers(vote)) - 1 })),
  );
  return { voters, votedQueries: queries.length > 0 ? packed(queries) : UNRATED.votedQueries };
}
