import { standingVotes, type Ballot, type Vote } from '../gate/ballot';
import { capOf, type Policy } from '../gate/policy';
import {
  sideOf,
  VOTE_SIGNALS,
  voteWeightOf,
  weightOf,
  withVote,
  type Side,
  type VoteCounts,
} from '../gate/signal';
import { NO_QUESTION, type Question } from '../questions/question';
import type { VoteFeatures } from './features';
import { reachOf, type Counts } from './uses';

/** How many of a key's latest voters are read, and how many votes of each. */
export const RECALLED_VOTERS = 128;
const RECALLED_PER_VOTER = 16;

export type RecalledVote = Pick<Vote, 'eventId' | 'signal' | 'question' | 'sharedBy'>;

export interface RecalledVotes {
  /** All votes that name the target, for the very same question and for none. */
  readonly sameVotes: VoteCounts;
  readonly generalVotes: VoteCounts;
  /** The `recalledVotes` of each of the latest voters. */
  readonly voters: readonly (readonly RecalledVote[])[];
}

interface Asked {
  readonly question: Question;
  readonly likeness: ReadonlyMap<Question, number>;
}

const isNamed = ({ sharedBy }: RecalledVote) => sharedBy === undefined;
const isGeneral = (vote: RecalledVote) => isNamed(vote) && vote.question === NO_QUESTION;

/** What ranking reads of one voter: their vote with no query, and then their latest others. */
export function recalledVotes(ballot: Ballot): Vote[] {
  return standingVotes(ballot)
    .sort((a, b) => +isGeneral(b) - +isGeneral(a) || b.atMs - a.atMs || b.eventId - a.eventId)
    .slice(0, RECALLED_PER_VOTER);
}

/** The voter's vote that names the target for this very question, or else the one with no query. */
export function directVote(ballot: Ballot, question: Question): Vote | undefined {
  const named = standingVotes(ballot).filter(isNamed);
  return named.find((vote) => vote.question === question) ?? named.find(isGeneral);
}

/** If the vote or the ranking has no query, the vote counts in full. */
export function likenessOf({ question }: RecalledVote, asked: Asked): number {
  const isUnasked = question === NO_QUESTION || asked.question === NO_QUESTION;
  return isUnasked ? 1 : (asked.likeness.get(question) ?? 0);
}

/** How many whole votes this one is worth for the asked question. */
export function votesIn(vote: RecalledVote, asked: Asked, policy: Policy): number {
  const weight = weightOf(vote.signal, policy) / capOf(policy);
  return (weight * reachOf(likenessOf(vote, asked))) / (vote.sharedBy ?? 1);
}

/**
 * Votes count by proportion. `doubt` is a pseudo-count that is added to both sides, so that the
 * first few votes count less.
 */
const logOdds = ({ positive, negative }: Counts, doubt: number) =>
  Math.log((doubt + positive) / (doubt + negative));

const balanceOf = ({ positive, negative }: Counts) => positive - negative;

export const generalVotesFeature = (counts: Counts) => logOdds(counts, 10);

const UNVOTED = {
  features: { votes: 0, similarVotes: 0, generalVotes: 0, answerVotes: 0 },
  balance: 0,
  similarBalance: 0,
};

/**
 * A balance is how many more votes are for the target than against: on this question and on none,
 * or on this question and on similar ones.
 */
export function voteFeatures(
  recalled: RecalledVotes,
  asked: Asked,
  policy: Policy,
): { features: VoteFeatures; balance: number; similarBalance: number } {
  if (recalled.voters.length === 0) return UNVOTED;
  const { others, generalVotes } = voicesOf(recalled, asked);
  const counted = (...all: VoteCounts[]): Counts => {
    const weights = all.map((votes) => voteWeightOf(votes, policy));
    const sumOf = (side: Side) =>
      weights.reduce((sum, each) => sum + each[side], 0) / capOf(policy);
    return { positive: sumOf('positive'), negative: sumOf('negative') };
  };
  // Votes for this very question also count as similar and as general. So such a vote is never
  // worth less than another.
  const [same, similar] = [counted(recalled.sameVotes), counted(recalled.sameVotes)];
  const [general, onAnswers] = [counted(recalled.sameVotes, generalVotes), counted()];
  const balance = balanceOf(general);
  for (const vote of others) {
    const named = asked.question === NO_QUESTION ? general : similar;
    (isNamed(vote) ? named : onAnswers)[sideOf(vote.signal)] += votesIn(vote, asked, policy);
  }
  return {
    features: {
      votes: logOdds(same, 1) / Math.LN2,
      similarVotes: logOdds(similar, 0.1),
      generalVotes: generalVotesFeature(general),
      answerVotes: logOdds(onAnswers, 0.3),
    },
    balance,
    similarBalance: balanceOf(similar),
  };
}

/**
 * Picks one vote of each voter that names the target: the one for this very question, else the one
 * with no query, else the one for the most similar question. It also picks one of their votes on
 * answers.
 */
export function voicesOf({ sameVotes, generalVotes, voters }: RecalledVotes, asked: Asked) {
  const isSame = (vote: RecalledVote) =>
    isNamed(vote) && vote.question === asked.question && !isGeneral(vote);
  const others: RecalledVote[] = [];
  const addNearest = (votes: readonly RecalledVote[], areNamed: boolean) => {
    let nearest: RecalledVote | undefined;
    let most = 0;
    for (const vote of votes) {
      const likeness = isNamed(vote) === areNamed ? likenessOf(vote, asked) : 0;
      if (likeness > most) [nearest, most] = [vote, likeness];
    }
    if (nearest) others.push(nearest);
  };
  const sameCount = VOTE_SIGNALS.reduce((sum, signal) => sum + sameVotes[signal], 0);
  const hasUnreadSame = voters.filter((votes) => votes.some(isSame)).length < sameCount;

  for (const votes of voters) {
    addNearest(votes, false);
    // A voter with more votes than are read may have one for this very question among the rest.
    const hasSame = votes.some(isSame) || (hasUnreadSame && votes.length === RECALLED_PER_VOTER);
    const general = votes.find(isGeneral);
    if (hasSame) generalVotes = withVote(generalVotes, general?.signal, -1);
    else if (!general) addNearest(votes, true);
  }
  return { others, generalVotes };
}
