import {
  cast,
  voterIdentity,
  voterOf,
  type Ballot,
  type BallotChange,
  type Voter,
} from '../gate/ballot';
import type { LogEntry } from '../gate/feedback-event';
import type { KeyRange, VoterPlace } from '../ports/feedback-repositories';
import type { Readers } from '../ports/read-access';

export const VOTES_PER_PAGE = 2000;

/**
 * Replays these keys' votes from the log, and gives the ballots a page at a time, since one key can
 * have millions of voters.
 */
export function loggedBallots(readers: Readers, { after, through }: KeyRange) {
  return ballotsFrom(
    readers,
    { keyId: after + 1, voterId: '', eventId: 0 },
    through,
    VOTES_PER_PAGE,
  );
}

export async function loggedBallotOf(readers: Readers, voter: Voter): Promise<Ballot> {
  for await (const [first] of ballotsFrom(readers, { ...voter, eventId: 0 }, voter.keyId, 50))
    if (first) return first.voterId === voter.voterId ? first.after : [];
  return [];
}

async function* ballotsFrom(
  { log }: Readers,
  place: VoterPlace,
  lastKeyId: number,
  limit: number,
): AsyncGenerator<BallotChange[]> {
  const open = new Map<string, BallotChange>();
  for (let isLast = false; !isLast;) {
    const rows: LogEntry[] = await log.votesByVoter(place, lastKeyId, limit);
    for (const row of rows) {
      const voter = voterOf(row);
      const after = cast(row, open.get(voterIdentity(voter))?.after ?? []);
      open.set(voterIdentity(voter), { ...voter, before: [], after });
      place = { ...voter, eventId: row.eventId };
    }
    isLast = rows.length < limit;
    // The last voter may have more votes on the next page.
    const whole = [...open.values()].slice(0, isLast ? Infinity : -1);
    for (const voter of whole) open.delete(voterIdentity(voter));
    yield whole;
  }
}
