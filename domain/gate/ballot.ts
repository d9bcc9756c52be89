import { MAX_VOTES_PER_BALLOT } from '../limits';
import { ERASED_QUESTION, fingerprintOf, NO_QUESTION, type Question } from '../questions/question';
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
  /** The target's place in the host's order, in the request that was voted on. */
  readonly basePosition?: number;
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

/** Whether the vote names its target, and is not one on a whole answer. */
export const isNamed = ({ sharedBy }: Pick<Vote, 'sharedBy'>) => sharedBy === undefined;
export const isGeneral = (vote: Pick<Vote, 'sharedBy' | 'question'>) =>
  isNamed(vote) && vote.question === NO_QUESTION;

const ACTOR = 'actor:';

type Cast = { actorId?: string; requestId?: string; eventId?: number };

/** The voter is the actor, or else the request. An event with neither is its own voter, so each such vote counts. */
export function voterIdOf({ actorId, requestId, eventId }: Cast): string {
  if (actorId !== undefined) return ACTOR + actorId;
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
    const place = compositeId(vote.question, isNamed(vote) ? 'named' : 'answer');
    latest.set(place, later(latest.get(place), vote));
  }
  return [...latest.values()].filter((vote) => vote !== undefined);
}

/**
 * What a count of votes has after the fingerprint of its question. `overridden` counts the votes with no
 * query of those who also voted on the question, so that ranking can leave those out.
 */
export const VOTE_GROUPS = { withActor: '', withoutActor: '+', overridden: '-' } as const;
export type VoteGroups = Readonly<Record<keyof typeof VOTE_GROUPS, VoteCounts>>;

/** One group of the standing votes that name one key's target, for one question or for none. */
export interface QuestionVotes {
  readonly keyId: number;
  readonly fingerprint: string;
  readonly votes: VoteCounts;
}

/** How much each count of `QuestionVotes` rises or falls with these changes. */
export function questionVoteChanges(changes: Iterable<BallotChange>): QuestionVotes[] {
  const totals = new Map<string, QuestionVotes>();
  const count = ({ keyId, voterId }: Voter, ballot: Ballot, sign: 1 | -1) => {
    const add = (question: Question, group: keyof VoteGroups, signal: LoggedSignal) => {
      const fingerprint = fingerprintOf(question) + VOTE_GROUPS[group];
      const identity = compositeId(keyId, fingerprint);
      const votes = withVote(totals.get(identity)?.votes ?? NO_VOTES, signal, sign);
      totals.set(identity, { keyId, fingerprint, votes });
    };
    const named = standingVotes(ballot).filter(isNamed);
    const general = named.find(isGeneral);
    for (const vote of named) {
      add(vote.question, voterId.startsWith(ACTOR) ? 'withActor' : 'withoutActor', vote.signal);
      if (general && vote !== general) add(vote.question, 'overridden', general.signal);
    }
  };
  for (const change of changes) {
    count(change, change.before, -1);
    count(change, change.after, 1);
  }
  return [...totals.values()].filter(({ votes }) => hasVotes(votes));
}
