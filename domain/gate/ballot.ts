import { MAX_VOTES_PER_BALLOT } from '../limits';
import { ERASED_QUESTION, fingerprintOf, type Question } from '../questions/question';
import { compositeId } from './key';
import { hasVotes, isVote, NO_VOTES, withVote, type LoggedSignal, type VoteCounts } from './signal';

/**
 * An explicit event that nothing has replaced. A retraction is kept too, so that an older vote
 * which arrives late is superseded.
 */
export interface Vote {
  readonly eventId: number;
  readonly signal: LoggedSignal;
  readonly atMs: number;
  readonly requestId?: string;
  readonly question: Question;
  /** For a vote on a whole answer: the number of targets that share it. */
  readonly sharedBy?: number;
}

/**
 * One voter's votes on one key, in order of arrival: one for each request, and outside requests one
 * for each question.
 */
export type Ballot = readonly Vote[];

export interface Voter {
  readonly keyId: number;
  readonly voterId: string;
}

export interface BallotChange extends Voter {
  readonly before: Ballot;
  readonly after: Ballot;
}

type Cast = { actorId?: string; requestId?: string; eventId?: number };

/** The voter is the actor, or else the request. An event with neither is its own voter, so each such vote counts. */
export function voterIdOf({ actorId, requestId, eventId }: Cast): string {
  if (actorId !== undefined) return `actor:${actorId}`;
  return requestId === undefined ? `event:${eventId}` : `request:${requestId}`;
}

export function voterOf(vote: Cast & { keyId: number }): Voter {
  return { keyId: vote.keyId, voterId: voterIdOf(vote) };
}

export function voterIdentity({ keyId, voterId }: Voter): string {
  return compositeId(keyId, voterId);
}

/** Whether `vote` takes the place of `other`. A retraction outside any request withdraws them all. */
function covers(vote: Vote, other: Vote): boolean {
  if (vote.requestId !== undefined) return vote.requestId === other.requestId;
  if (vote.signal === 'retraction') return true;
  return other.requestId === undefined && isVote(other.signal) && vote.question === other.question;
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

/**
 * The votes that count in ranking. For each question, they are the latest that names the target and
 * the latest on an answer, so asking a question again gives a voter no second vote.
 */
export function standingVotes(ballot: Ballot): Vote[] {
  const latest = new Map<string, Vote | undefined>();
  for (const vote of ballot) {
    if (vote.question === ERASED_QUESTION) continue;
    const place = compositeId(vote.question, vote.sharedBy === undefined ? 'named' : 'answer');
    latest.set(place, later(latest.get(place), vote));
  }
  return [...latest.values()].filter((vote) => vote !== undefined);
}

/** The standing votes that name one key's target, for one question or for none. */
export interface QuestionVotes {
  readonly keyId: number;
  readonly fingerprint: string;
  readonly votes: VoteCounts;
}

/** How much each count of `QuestionVotes` rises or falls with these changes. */
export function questionVoteChanges(changes: Iterable<BallotChange>): QuestionVotes[] {
  const totals = new Map<string, QuestionVotes>();
  const count = (keyId: number, ballot: Ballot, sign: 1 | -1) => {
    for (const { question, signal, sharedBy } of standingVotes(ballot)) {
      if (sharedBy !== undefined) continue;
      const fingerprint = fingerprintOf(question);
      const identity = compositeId(keyId, fingerprint);
      const votes = withVote(totals.get(identity)?.votes ?? NO_VOTES, signal, sign);
      totals.set(identity, { keyId, fingerprint, votes });
    }
  };
  for (const { keyId, before, after } of changes) {
    count(keyId, before, -1);
    count(keyId, after, 1);
  }
  return [...totals.values()].filter(({ votes }) => hasVotes(votes));
}
