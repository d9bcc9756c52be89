import { isGeneral, isNamed, standingVotes, type Ballot } from '../gate/ballot';
import { USES_PER_CAP } from '../memory/trace';
import type { Readers } from '../ports/read-access';
import { NO_QUESTION, type Question } from '../questions/question';
import type { Ranking } from '../ranking/rank';
import { reachAt, type Reach } from '../ranking/reach';
import type { Recalled } from '../ranking/recalled';
import { changeOfMind, worthOf } from '../ranking/select-events';
import { likenessOf, nearestVotes, votesIn } from '../ranking/select-votes';
import { loggedEventOf, type LoggedEvent } from './logged-event';

export interface ExplainedEvent extends LoggedEvent {
  /** Only with a query: how like it the event's own is, from 0 to 1. A vote with none has 1. */
  readonly likeness?: number;
}

/** The voter's vote that names the target for this very question, or else the one with no query. */
function directVote(ballot: Ballot, question: Question) {
  const named = standingVotes(ballot).filter(isNamed);
  return named.find((vote) => vote.question === question) ?? named.find(isGeneral);
}

/** The events and votes that ranking counts for a target, the heaviest first. */
export async function weightiestEvents(
  { log, votes }: Readers,
  { keyId, target, reach }: { keyId: number; target: Recalled; reach: Reach },
  ranking: Ranking,
  limit: number,
): Promise<ExplainedEvent[]> {
  const { question, policy } = ranking;
  const [same, general] = await Promise.all([
    votes.latestVoters(keyId, question, limit),
    votes.latestVoters(keyId, NO_QUESTION, limit),
  ]);
  const ballots = await votes.ballotsOf([...same, ...general]);
  const direct = [...ballots.values()].flatMap((ballot) => directVote(ballot, question) ?? []);
  const turn = changeOfMind(target.events, reach, ranking);
  const heaviest = [
    ...target.events.map((event, place) => {
      const part = Math.max(reachAt(reach.likeness[place]!), reach.nearness[place] || 0);
      const uses =
        event.weight > 0 && place > turn ? 0 : worthOf(event, reach.isSame[place]!, ranking);
      return {
        eventId: event.eventId,
        likeness: Math.cbrt(part),
        weight: (uses * part) / USES_PER_CAP,
      };
    }),
    ...[...direct, ...nearestVotes(target, reach)].map((vote) => ({
      eventId: vote.eventId,
      likeness: likenessOf(vote, reach),
      weight: votesIn(vote, reach, policy),
    })),
  ]
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || b.eventId - a.eventId)
    .slice(0, limit);

  const found = await log.rowsOf(heaviest.map(({ eventId }) => eventId));
  const rows = new Map(found.map((row) => [row.eventId, row]));
  return heaviest.flatMap(({ eventId, likeness }) => {
    const row = rows.get(eventId);
    return row ? { ...loggedEventOf(row, policy), likeness } : [];
  });
}
