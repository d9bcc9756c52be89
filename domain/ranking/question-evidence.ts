import { massOf, type Evidence } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import { capOf, type Policy } from '../gate/policy';
import { sideOf, voteWeightOf, weightOf, type Signal, type VoteCounts } from '../gate/signal';
import type { Question } from '../question';
import { likenesses } from './likeness';

/** How many of a key's admitted events and votes are read. This is what bounds the cost. */
const RECALLED_EVENTS = 64;
const RECALLED_VOTES = 16;
const RECALLED_HALF_LIVES = 8;

/** How much of an event's weight reaches a query of this likeness. A vote is strong, so it reaches less far. */
export const eventReach = (likeness: number) => likeness * likeness * likeness;
export const voteReach = (likeness: number) => likeness ** 10;
/** Repeats of one query add little, so that a flood of them teaches hardly more than one. */
const REPEAT_EXPONENT = 0.1;
/** What an implicit event with no query counts for. */
const UNASKED_LIKENESS = 0.001;
/** Keeps the first few negatives at their full weight. */
const BALANCE_PRIOR = 5;

/** Which of a key's admitted events and votes to read. */
export interface Recall {
  readonly sinceMs: number;
  readonly events: number;
  readonly votes: number;
  readonly cap: number;
}

export function recallAt(nowMs: number, policy: Policy): Recall {
  const sinceMs = Math.max(0, Math.ceil(nowMs - RECALLED_HALF_LIVES * policy.halfLifeMs));
  return { sinceMs, events: RECALLED_EVENTS, votes: RECALLED_VOTES, cap: capOf(policy) };
}

/** An admitted implicit event that had a question. */
export interface Admitted {
  /** As a part of the cap, and negative for an event against the target. */
  readonly weight: number;
  readonly atMs: number;
  readonly words: string;
}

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

/** What a key's admitted events with one wording come to. */
interface Lesson {
  readonly words: string;
  /** Decayed sums, so that a newer event outweighs an older one that it contradicts. */
  net: number;
  total: number;
  heaviest: number;
  /** The most that any one of them is still worth. */
  strength: number;
}

/** What was learnt about a wording stays useful much longer than the mass that it took up. */
export function fadingAt(ageMs: number, policy: Policy): number {
  const age = Math.min(1, Math.max(0, ageMs) / (RECALLED_HALF_LIVES * policy.halfLifeMs));
  return 1 - age * age * age;
}

function lessonsOf(admitted: readonly Admitted[], nowMs: number, policy: Policy): Lesson[] {
  const lessons = new Map<string, Lesson>();
  const decayRate = Math.LN2 / policy.halfLifeMs;
  for (const { weight, atMs, words } of admitted) {
    if (weight === 0) continue;
    let lesson = lessons.get(words);
    if (!lesson)
      lessons.set(words, (lesson = { words, net: 0, total: 0, heaviest: 0, strength: 0 }));
    const decayed = weight * Math.exp(-Math.max(0, nowMs - atMs) * decayRate);
    lesson.net += decayed;
    lesson.total += Math.abs(decayed);
    lesson.heaviest = Math.max(lesson.heaviest, Math.abs(decayed));
    lesson.strength = Math.max(lesson.strength, Math.abs(weight) * fadingAt(nowMs - atMs, policy));
  }
  return [...lessons.values()];
}

/** Clicks reach further than votes, so those on a wording that was voted down must teach nothing. */
function notOverruled(lessons: Lesson[], votes: readonly RecalledVote[]): Lesson[] {
  if (votes.length === 0) return lessons;
  const netVotes = new Map<string, number>();
  for (const { words, signal } of votes)
    netVotes.set(words, (netVotes.get(words) ?? 0) + signOf(signal));
  return lessons.filter(({ words, net }) => net < 0 || (netVotes.get(words) ?? 0) >= 0);
}

const signOf = (signal: Signal) => (sideOf(signal) === 'positive' ? 1 : -1);

function worthOf({ net, total, heaviest, strength }: Lesson): number {
  return (
    (net / total) * strength * (total === heaviest ? 1 : (total / heaviest) ** REPEAT_EXPONENT)
  );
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
  const cap = capOf(policy);
  const keys = candidates.map(({ evidence, admitted, fullVotes, latestVotes }) => {
    const weights = fullVotes.map((votes) => voteWeightOf(votes, policy));
    const mass = massOf(evidence, nowMs, policy);
    const lessons = lessonsOf(admitted, mass.atMs, policy);
    const netMass = (mass.positive - mass.negative) / cap;
    return {
      lessons: notOverruled(lessons, latestVotes),
      unasked: lessons.reduce((rest, { net }) => rest - net, netMass),
      voted: weights.reduce((sum, { positive, negative }) => sum + positive - negative, 0) / cap,
      otherVotes: latestVotes.filter(({ fingerprint }) => fingerprint !== question.fingerprint),
    };
  });

  // A target that is voted down has no say in how the others are weighed. Otherwise clicks on it
  // could lower its rivals, and lift it that way.
  const [background, outside]: [string[], string[]] = [[], []];
  const lessonCounts = { positive: BALANCE_PRIOR, negative: BALANCE_PRIOR };
  for (const { lessons, otherVotes, voted } of keys) {
    const lists = voted < 0 ? outside : background;
    for (const { words } of lessons) lists.push(words);
    for (const { words } of otherVotes) lists.push(words);
    if (voted < 0) continue;
    const negative = lessons.reduce((count, { net }) => count + Number(net < 0), 0);
    lessonCounts.negative += negative;
    lessonCounts.positive += lessons.length - negative;
  }
  const ofBackground = likenesses(question.words, background, outside);
  const ofOutside = ofBackground.splice(background.length);
  // Where every unused target is reported, negatives far outnumber positives, and each says less.
  const balance = Math.min(1, lessonCounts.positive / lessonCounts.negative);

  return keys.map(({ lessons, unasked, voted, otherVotes }) => {
    const likeness = (voted < 0 ? ofOutside : ofBackground).splice(
      0,
      lessons.length + otherVotes.length,
    );
    const asked = lessons.reduce(
      (sum, lesson, index) =>
        sum + worthOf(lesson) * eventReach(likeness[index]!) * (lesson.net < 0 ? balance : 1),
      0,
    );
    const implicit = Math.max(-1, Math.min(1, asked + unasked * UNASKED_LIKENESS));
    const near = nearVotes(otherVotes, likeness.slice(lessons.length), policy);
    const total = implicit + voted + near / cap;
    return Math.abs(total) <= TOLERANCE ? 0 : total;
  });
}

/** Each voter counts once, with their vote on the most similar question. */
function nearVotes(votes: readonly RecalledVote[], likeness: readonly number[], policy: Policy) {
  const nearest = new Map<string, { like: number; signal: Signal }>();
  votes.forEach(({ voterId, signal }, index) => {
    const like = likeness[index]!;
    if (like > (nearest.get(voterId)?.like ?? 0)) nearest.set(voterId, { like, signal });
  });
  let sum = 0;
  for (const { like, signal } of nearest.values())
    sum += signOf(signal) * weightOf(signal, policy) * voteReach(like);
  return sum;
}
