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
import { reachOf } from './uses';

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

type Counts = Record<Side, number>;

const isNamed = ({ sharedBy }: RecalledVote) => sharedBy === undefined;
const isGeneral = (vote: RecalledVote) => isNamed(vote) && vote.question === NO_QUESTION;

/** What ranking reads of one voter: their vote with no query, and then their latest others. */
export function recalledVotes(ballot: Ballot): Vote[] {
  return standingVotes(ballot)
    .sort((a, b) => +isGeneral(b) - +isGeneral(a) || b.atMs - a.atMs || b.eventId - a.eventId)
    .slice(0, RECALLED_PER_VOTER);
}

/** Where either side has no query, there is nothing to tell the questions apart by. */
export function likenessOf({ question }: RecalledVote, asked: Asked): number {
  const isUnasked = question === NO_QUESTION || asked.question === NO_QUESTION;
  return isUnasked ? 1 : (asked.likeness.get(question) ?? 0);
}

/** How many whole votes this one is worth for the asked question. */
export function votesIn(vote: RecalledVote, asked: Asked, policy: Policy): number {
  const weight = weightOf(vote.signal, policy) / capOf(policy);
  return (weight * reachOf(likenessOf(vote, asked))) / (vote.sharedBy ?? 1);
}

/** Votes count by proportion. `doubt` is added to both sides, so that the first few count less. */
const logOdds = ({ positive, negative }: Counts, doubt: number) =>
  Math.log((doubt + positive) / (doubt + negative));

const balanceOf = ({ positive, negative }: Counts) => positive - negative;

export const generalVotesFeature = (counts: Counts) => logOdds(counts, 10);

/**
 * A balance is how many more votes are for the target than against: on this question and on none,
 * or on this question and on similar ones.
 */
export function voteFeatures(
  recalled: RecalledVotes,
  asked: Asked,
  policy: Policy,
): { features: VoteFeatures; balance: number; similarBalance: number } {
  const { others, generalVotes } = voicesOf(recalled, asked);
  const count = (votes: VoteCounts, more: readonly RecalledVote[] = []): Counts => {
    const { positive, negative } = voteWeightOf(votes, policy);
    const counts = { positive: positive / capOf(policy), negative: negative / capOf(policy) };
    for (const vote of more) counts[sideOf(vote.signal)] += votesIn(vote, asked, policy);
    return counts;
  };
  // A vote for this very question is in each count, so a voter who casts it never counts for less.
  const sameOrGeneral = plus(recalled.sameVotes, generalVotes);
  const named = others.filter(isNamed);
  const [similar, general] = asked.question === NO_QUESTION ? [[], named] : [named, []];
  const onAnswers = others.filter((vote) => !isNamed(vote));
  const similarCounts = count(recalled.sameVotes, similar);
  return {
    features: {
      votes: logOdds(count(recalled.sameVotes), 1) / Math.LN2,
      similarVotes: logOdds(similarCounts, 0.1),
      generalVotes: generalVotesFeature(count(sameOrGeneral, general)),
      answerVotes: logOdds(count(plus(), onAnswers), 0.3),
    },
    balance: balanceOf(count(sameOrGeneral)),
    similarBalance: balanceOf(similarCounts),
  };
}

function plus(...all: VoteCounts[]): VoteCounts {
  const sumOf = (signal: keyof VoteCounts) => all.reduce((sum, votes) => sum + votes[signal], 0);
  return Object.fromEntries(VOTE_SIGNALS.map((signal) => [signal, sumOf(signal)])) as VoteCounts;
}

/**
 * Gives each voter one vote that names the target: that for this very question, else that for none,
 * else that for the most similar. Likewise it gives them one vote on an answer.
 */
export function voicesOf({ sameVotes, generalVotes, voters }: RecalledVotes, asked: Asked) {
  const isSame = (vote: RecalledVote) =>
    isNamed(vote) && vote.question === asked.question && !isGeneral(vote);
  const nearest = (votes: RecalledVote[]) =>
    votes.sort((a, b) => likenessOf(b, asked) - likenessOf(a, asked)).slice(0, 1);
  const sameCount = VOTE_SIGNALS.reduce((sum, signal) => sum + sameVotes[signal], 0);
  const hasUnreadSame = voters.filter((votes) => votes.some(isSame)).length < sameCount;

  const others: RecalledVote[] = [];
  for (const votes of voters) {
    others.push(...nearest(votes.filter((vote) => !isNamed(vote))));
    // A voter with more votes than are read may have one for this very question among the rest.
    const hasSame = votes.some(isSame) || (hasUnreadSame && votes.length === RECALLED_PER_VOTER);
    const general = votes.find(isGeneral);
    if (hasSame) generalVotes = withVote(generalVotes, general?.signal, -1);
    else if (!general) others.push(...nearest(votes.filter(isNamed)));
  }
  return { others, generalVotes };
}
