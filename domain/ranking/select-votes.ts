import {
  isGeneral,
  isNamed,
  standingVotes,
  type Ballot,
  type Vote,
  type VoteGroups,
} from '../gate/ballot';
import { TOLERANCE } from '../gate/gate-decision';
import { capOf, type Policy } from '../gate/policy';
import {
  isVote,
  sideOf,
  signOf,
  VOTE_SIGNALS,
  voteWeightOf,
  weightOf,
  withVote,
  type VoteCounts,
} from '../gate/signal';
import { NO_QUESTION, termsOf, type Question } from '../questions/question';
import { reachAt, type Reach } from './reach';
import type { Recalled, RecalledVote } from './recalled';
import type { Counts } from './voice-sum';

/** How many of a key's latest voters are read, and how many votes of each. */
export const RECALLED_VOTERS = 128;
const RECALLED_PER_VOTER = 16;

/** Votes are confirmed when one side leads by this many voters who have an actor. */
const CONFIRMING_LEAD = 3;

/**
 * A target's votes as they bear on the asked question, in whole votes. Those in `same` are also in
 * `similar` and `general`, so that such a vote is never worth less than another.
 */
export interface VoteTally extends Readonly<
  Record<'same' | 'similar' | 'general' | 'onAnswers', Counts>
> {
  /** How many more votes are for it than against, on this question and on none. */
  readonly balance: number;
  readonly isSameConfirmed: boolean;
  readonly isGeneralConfirmed: boolean;
}

const NONE: Counts = { positive: 0, negative: 0 };
export const NO_TALLY: VoteTally = {
  ...{ same: NONE, similar: NONE, general: NONE, onAnswers: NONE },
  balance: 0,
  isSameConfirmed: false,
  isGeneralConfirmed: false,
};

export const balanceOf = ({ positive, negative }: Counts) => positive - negative;

/** What ranking reads of one voter: their vote with no query, and then their latest others. */
export function recalledVotes(ballot: Ballot): Vote[] {
  return standingVotes(ballot)
    .sort((a, b) => +isGeneral(b) - +isGeneral(a) || b.atMs - a.atMs || b.eventId - a.eventId)
    .slice(0, RECALLED_PER_VOTER);
}

/** If the vote or the ranking has no query, the vote counts in full. */
export function likenessOf({ question, index }: RecalledVote, reach: Reach): number {
  const isUnasked = question === NO_QUESTION || reach.question === NO_QUESTION;
  return isUnasked || question === reach.question ? 1 : reach.ofVotes[index!]!;
}

/** How many whole votes this one is worth for the asked question. */
export function votesIn(vote: RecalledVote, reach: Reach, policy: Policy): number {
  const weight = weightOf(vote.signal, policy) / capOf(policy);
  return (weight * reachAt(likenessOf(vote, reach))) / (vote.sharedBy ?? 1);
}

const leadIn = (votes: VoteCounts) =>
  votes.explicit_positive - votes.explicit_negative - votes.correction;

/** In a person's own profile every vote is confirmed, and also holds when a word is added to its question. */
export function tallyVotes(
  target: Recalled,
  reach: Reach,
  policy: Policy,
  isPersonal: boolean,
): VoteTally {
  if (target.voters.length === 0) return NO_TALLY;
  const { sameVotes, generalVotes } = target;
  const [same, general, onAnswers] = [{ ...NONE }, { ...NONE }, { ...NONE }];
  const add = (counts: Counts, votes: VoteCounts, sign = 1) => {
    const { positive, negative } = voteWeightOf(votes, policy);
    counts.positive += (sign * positive) / capOf(policy);
    counts.negative += (sign * negative) / capOf(policy);
  };
  for (const group of ['withActor', 'withoutActor'] as const) {
    add(same, sameVotes[group]);
    add(general, sameVotes[group]);
    add(general, generalVotes[group]);
  }
  add(general, sameVotes.overridden, -1);

  const [similar, direct] = [{ ...same }, balanceOf(general)];
  let extended = 0;
  for (const vote of nearestVotes(target, reach)) {
    const side = sideOf(vote.signal);
    if (!isNamed(vote)) onAnswers[side] += votesIn(vote, reach, policy);
    // One vote at most, so that a new voter never pushes out more than they add.
    else if (reach.question === NO_QUESTION)
      general[side] += Math.min(1, votesIn(vote, reach, policy));
    else if (isPersonal && addsAWord(reach.question, vote.question)) {
      const whole = weightOf(vote.signal, policy) / capOf(policy);
      for (const counts of [same, similar, general]) counts[side] += whole;
      extended += signOf(vote.signal) * whole;
    } else similar[side] += votesIn(vote, reach, policy);
  }

  const confirms = (lead: number, counts: Counts) =>
    isPersonal || lead * Math.sign(balanceOf(counts)) >= CONFIRMING_LEAD;
  const lead = leadIn(sameVotes.withActor);
  const generalLead = lead + leadIn(generalVotes.withActor) - leadIn(sameVotes.overridden);
  const [isSameConfirmed, isGeneralConfirmed] = [
    confirms(lead, same),
    confirms(generalLead, general),
  ];
  // Votes for a question with a word less decide the side only where the direct ones do not.
  const balance = Math.abs(direct) > TOLERANCE ? direct : Math.sign(extended);
  return { same, similar, general, onAnswers, balance, isSameConfirmed, isGeneralConfirmed };
}

function addsAWord(longer: Question, shorter: Question): boolean {
  const [more, fewer] = [termsOf(longer), termsOf(shorter)];
  return (
    fewer.length > 0 &&
    more.length <= fewer.length + 1 &&
    fewer.every((code) => more.includes(code))
  );
}

const countOf = ({ withActor, withoutActor }: VoteGroups) =>
  VOTE_SIGNALS.reduce((sum, signal) => sum + withActor[signal] + withoutActor[signal], 0);

/**
 * Each voter's vote on the most similar question, unless they have one for this very question or
 * with no query. Also the nearest of each voter's votes on answers.
 */
export function nearestVotes({ sameVotes, voters }: Recalled, reach: Reach): RecalledVote[] {
  const isSame = (vote: RecalledVote) =>
    isNamed(vote) && vote.question === reach.question && !isGeneral(vote);
  const found: RecalledVote[] = [];
  const addNearest = (votes: readonly RecalledVote[], areNamed: boolean) => {
    let nearest: RecalledVote | undefined;
    let most = 0;
    for (const vote of votes) {
      const likeness = isNamed(vote) === areNamed ? likenessOf(vote, reach) : 0;
      if (likeness > most) [nearest, most] = [vote, likeness];
    }
    if (nearest) found.push(nearest);
  };
  const hasUnreadSame = voters.filter((votes) => votes.some(isSame)).length < countOf(sameVotes);

  for (const votes of voters) {
    addNearest(votes, false);
    // A voter with more votes than are read may have one for this very question among the rest.
    const hasSame = votes.some(isSame) || (hasUnreadSame && votes.length === RECALLED_PER_VOTER);
    if (!hasSame && !votes.some(isGeneral)) addNearest(votes, true);
  }
  return found;
}

/**
 * The target without this question's votes from before `sinceMs` that were cast when it stood higher in the host's
 * order. Those voters never saw the rivals that have come since. A target that nobody has used keeps its
 * votes, because nothing else could lift it again.
 */
export function withVotesSince(
  target: Recalled,
  sinceMs: number,
  { question, basePosition }: { question: Question; basePosition: number },
): Recalled {
  if (sinceMs === 0 || question === NO_QUESTION || target.state.implicit.positive.isEmpty)
    return target;
  const isOutdated = (vote: RecalledVote) =>
    isNamed(vote) &&
    vote.question === question &&
    vote.atMs < sinceMs &&
    (vote.basePosition ?? Infinity) < basePosition;
  const sameVotes = { ...target.sameVotes };
  const voters = target.voters.filter((votes) => {
    const { signal } = votes.find(isOutdated) ?? {};
    if (!isVote(signal)) return true;
    const group = sameVotes.withoutActor[signal] > 0 ? 'withoutActor' : 'withActor';
    sameVotes[group] = withVote(sameVotes[group], signal, -1);
    return false;
  });
  return { ...target, sameVotes, voters };
}
