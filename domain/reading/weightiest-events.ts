import type { Policy } from '../gate/policy';
import type { Readers } from '../ports/read-access';
import { NO_QUESTION, type Question } from '../questions/question';
import { askedOf, type Recalled } from '../ranking/feedback';
import { reachOf, rememberedSince, USES_PER_CAP, usesIn } from '../ranking/uses';
import { directVote, likenessOf, voicesOf, votesIn } from '../ranking/votes';
import { loggedEventOf, type LoggedEvent } from './logged-event';

export interface ExplainedEvent extends LoggedEvent {
  /** Only with a query: how like it the event's own is, from 0 to 1. A vote with none has 1. */
  readonly likeness?: number;
}

/** The events and votes that ranking counts for a question, the heaviest first. */
export async function weightiestEvents(
  { log, votes }: Readers,
  { keyId, recalled }: { keyId: number; recalled: Recalled },
  { question, nowMs, policy }: { question: Question; nowMs: number; policy: Policy },
  limit: number,
): Promise<ExplainedEvent[]> {
  const [admitted, same, general] = await Promise.all([
    log.admittedOf(keyId, rememberedSince(nowMs, policy)),
    votes.latestVoters(keyId, question, limit),
    votes.latestVoters(keyId, NO_QUESTION, limit),
  ]);
  const ballots = await votes.ballotsOf([...same, ...general]);
  const direct = [...ballots.values()].flatMap((ballot) => directVote(ballot, question) ?? []);
  const asked = askedOf(question, [{ ...recalled, admitted }]);
  const heaviest = [
    ...asked.ofEvents[0]!.map((likeness, index) => {
      const uses = usesIn(admitted.weights[index]!, admitted.timesMs[index]!, nowMs, policy);
      const weight = (uses * reachOf(likeness)) / USES_PER_CAP;
      return { eventId: admitted.eventIds[index]!, likeness: Math.min(1, likeness), weight };
    }),
    ...[...direct, ...voicesOf(recalled, asked).others].map((vote) => ({
      eventId: vote.eventId,
      likeness: likenessOf(vote, asked),
      weight: votesIn(vote, asked, policy),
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
