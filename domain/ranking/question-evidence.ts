import { massOf, type Evidence } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import { capOf, type Policy } from '../gate/policy';
import { signOf, voteWeightOf, weightOf, type Signal, type VoteCounts } from '../gate/signal';
import type { Question } from '../question';
import { lessonsOf, worthOf, type Admitted, type Lesson } from './lessons';
import { likenesses } from './likeness';

/** How many of a key's admitted events and votes are read. This is what bounds the cost. */
export const RECALLED_EVENTS = 64;
export const RECALLED_VOTES = 16;

/** What an implicit event with no query counts for. */
const UNASKED_REACH = 0.001;
/** Keeps the first few negatives at nearly their full weight. */
const BALANCE_PRIOR = 5;

/** How much of an event's weight reaches a query of this likeness. */
export const eventReach = (likeness: number) => likeness * likeness * likeness;
/** A vote is strong, so it reaches only queries that are nearly the same. */
export const voteReach = (likeness: number) => likeness ** 10;

export interface RecalledVote extends Question {
  readonly keyId: number;
  readonly voterId: string;
  readonly signal: Signal;
}

/** What is known of one candidate. */
export interface Recalled {
  readonly evidence: Evidence;
  readonly admitted: readonly Admitted[];
  /** The counts of its votes for this very question, and of those for none. */
  readonly fullVotes: readonly VoteCounts[];
  readonly latestVotes: readonly RecalledVote[];
}

/**
 * How much speaks for each candidate, or against it, on this question. One explicit vote for the
 * very same question counts 1, and all implicit events together count at most that.
 */
export function evidenceFor(
  question: Question,
  candidates: readonly Recalled[],
  nowMs: number,
  policy: Policy,
): number[] {
  const all = candidates.map((candidate) => feedbackOn(candidate, question, nowMs, policy));

  // A target that is voted down has no say in how the others are weighed. Otherwise clicks on it
  // could lower its rivals, and lift it that way.
  const trusted = all.filter(({ voted }) => voted >= 0);
  const votedDown = all.filter(({ voted }) => voted < 0);
  const likeness = likenesses(question.words, wordingsOf(trusted), wordingsOf(votedDown));
  const balance = balanceOf(trusted);

  const totals = new Map<Feedback, number>();
  let start = 0;
  for (const feedback of [...trusted, ...votedDown]) {
    const own = likeness.slice(start, (start += feedback.wordings.length));
    totals.set(feedback, totalOf(feedback, own, balance, policy));
  }
  return all.map((feedback) => totals.get(feedback)!);
}

type Feedback = ReturnType<typeof feedbackOn>;

const wordingsOf = (all: readonly Feedback[]) =>
  ([] as string[]).concat(...all.map(({ wordings }) => wordings));

/** `likeness` has a number for each of the candidate's wordings. */
function totalOf(feedback: Feedback, likeness: number[], balance: number, policy: Policy): number {
  const { lessons, unasked, voted, otherVotes, wordings } = feedback;
  const asked = lessons.reduce((sum, lesson, place) => {
    const worth = worthOf(lesson) * (lesson.net < 0 ? balance : 1);
    return sum + worth * eventReach(likeness[place]!);
  }, 0);
  const cap = capOf(policy);
  const implicit = Math.max(-cap, Math.min(cap, asked + unasked * UNASKED_REACH));
  const near = nearVotes(otherVotes, (words) => likeness[wordings.indexOf(words)]!, policy);
  const total = (implicit + voted + near) / cap;
  return Math.abs(total) <= TOLERANCE ? 0 : total;
}

/** Sorts a candidate's feedback by how it counts. */
function feedbackOn(candidate: Recalled, question: Question, nowMs: number, policy: Policy) {
  const { evidence, admitted, fullVotes, latestVotes } = candidate;
  const mass = massOf(evidence, nowMs, policy);
  const allLessons = lessonsOf(admitted, mass.atMs, policy);
  const lessons = notOverruled(allLessons, latestVotes);
  const otherVotes = latestVotes.filter(({ fingerprint }) => fingerprint !== question.fingerprint);
  return {
    lessons,
    otherVotes,
    /** The lessons' words in their order, and then the other votes'. */
    wordings: lessons
      .map(({ words }) => words)
      .concat([...new Set(otherVotes.map(({ words }) => words))]),
    /** The net mass that no lesson accounts for. */
    unasked: allLessons.reduce(
      (rest, lesson) => rest - lesson.mass * mass.scale,
      mass.positive - mass.negative,
    ),
    /** The net weight of the votes that count in full. */
    voted: fullVotes
      .map((votes) => voteWeightOf(votes, policy))
      .reduce((sum, { positive, negative }) => sum + positive - negative, 0),
  };
}

/** Clicks reach further than votes, so those on a wording that was voted down must teach nothing. */
function notOverruled(lessons: Lesson[], votes: readonly RecalledVote[]): Lesson[] {
  if (votes.length === 0) return lessons;
  const netVotes = new Map<string, number>();
  for (const { words, signal } of votes)
    netVotes.set(words, (netVotes.get(words) ?? 0) + signOf(signal));
  return lessons.filter(({ words, net }) => net < 0 || (netVotes.get(words) ?? 0) >= 0);
}

/** Where every unused target is reported, negatives far outnumber positives, and each says less. */
function balanceOf(keys: readonly { lessons: readonly Lesson[] }[]): number {
  let positive = BALANCE_PRIOR;
  let negative = BALANCE_PRIOR;
  for (const { lessons } of keys) {
    for (const { net } of lessons) {
      if (net < 0) negative += 1;
      else positive += 1;
    }
  }
  return Math.min(1, positive / negative);
}

/** Each voter counts once, with their vote on the most similar question. */
function nearVotes(
  votes: readonly RecalledVote[],
  likenessOf: (words: string) => number,
  policy: Policy,
): number {
  const nearest = new Map<string, { likeness: number; signal: Signal }>();
  for (const { voterId, signal, words } of votes) {
    const likeness = likenessOf(words);
    if (likeness > (nearest.get(voterId)?.likeness ?? 0))
      nearest.set(voterId, { likeness, signal });
  }
  let sum = 0;
  for (const { likeness, signal } of nearest.values())
    sum += signOf(signal) * weightOf(signal, policy) * voteReach(likeness);
  return sum;
}
