import { MAX_VOTES_PER_BALLOT } from '../limits';
import { NO_QUESTION } from '../question';
import { compositeId } from './key';
import { hasVotes, isVote, NO_VOTES, withVote, type Signal, type VoteCounts } from './signal';

/** An explicit event that nothing has replaced. A retraction is kept to supersede older events. */
export interface Vote {
  readonly eventId: number;
  readonly signal: Signal;
  readonly atMs: number;
  readonly requestId?: string;
  readonly fingerprint?: string;
}

/** One voter's votes on one key, in order of arrival: one for each request, and one outside any. */
export type Ballot = readonly Vote[];

export interface Voter {
  readonly keyId: number;
  readonly voterId: string;
}

export interface BallotChange extends Voter {
  readonly before: Ballot;
  readonly after: Ballot;
}

/** The actor, else the request. An event with neither is a voter of its own, so all such count. */
export function voterOf(
  keyId: number,
  { actorId, requestId }: { actorId?: string; requestId?: string },
  eventId?: number,
): Voter {
  if (actorId !== undefined) return { keyId, voterId: `actor:${actorId}` };
  return { keyId, voterId: requestId === undefined ? `event:${eventId}` : `request:${requestId}` };
}

export function voterIdentity({ keyId, voterId }: Voter): string {
  return compositeId(keyId, voterId);
}

/** A retraction outside any request withdraws all of the voter's votes. */
function covers(vote: Vote, other: Vote): boolean {
  const isBlanket = vote.signal === 'retraction' && vote.requestId === undefined;
  return isBlanket || vote.requestId === other.requestId;
}

export function isSuperseded(vote: Vote, ballot: Ballot): boolean {
  return ballot.some((other) => other.atMs > vote.atMs && covers(other, vote));
}

export function cast(vote: Vote, ballot: Ballot): Ballot {
  const kept = ballot.filter((other) => other.atMs > vote.atMs || !covers(vote, other));
  return [...kept, vote].slice(-MAX_VOTES_PER_BALLOT);
}

const later = (earlier: Vote | undefined, vote: Vote) =>
  isVote(vote.signal) && (!earlier || vote.atMs >= earlier.atMs) ? vote : earlier;

/** The one vote that counts in the posterior: the latest, and on a tie the last to arrive. */
export function countedVote(ballot: Ballot): Vote | undefined {
  return ballot.reduce(later, undefined);
}

/** The votes on one key for one question, or for none. */
export interface QuestionVotes {
  readonly keyId: number;
  readonly fingerprint: string;
  readonly votes: VoteCounts;
}

/** How the changes move those counts. Asking one question again gives a voter no second vote. */
export function questionVoteChanges(changes: Iterable<BallotChange>): QuestionVotes[] {
  const totals = new Map<string, QuestionVotes>();
  const count = (keyId: number, ballot: Ballot, sign: 1 | -1) => {
    const latest = new Map<string, Vote | undefined>();
    for (const vote of ballot) {
      const fingerprint = vote.fingerprint ?? NO_QUESTION;
      latest.set(fingerprint, later(latest.get(fingerprint), vote));
    }
    for (const [fingerprint, vote] of latest) {
      const identity = compositeId(keyId, fingerprint);
      const votes = withVote(totals.get(identity)?.votes ?? NO_VOTES, vote?.signal, sign);
      totals.set(identity, { keyId, fingerprint, votes });
    }
  };
  for (const { keyId, before, after } of changes) {
    count(keyId, before, -1);
    count(keyId, after, 1);
  }
  return [...totals.values()].filter(({ votes }) => hasVotes(votes));
}
