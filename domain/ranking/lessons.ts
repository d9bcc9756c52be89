import type { Policy } from '../gate/policy';

/** An event counts for ranking until it is this many half-lives old. */
const REMEMBERED_HALF_LIVES = 8;

/** Repeats of one query add less and less. */
const REPEAT_EXPONENT = 0.25;
/** A quick repeat from nobody in particular may be the same sender, and counts for this much. */
const BURST_PART = 0.1;
const BURST_MS = 10 * 60_000;

/** An admitted implicit event that had a question. */
export interface Admitted {
  /** Negative for an event against the target. */
  readonly weight: number;
  readonly atMs: number;
  readonly words: string;
  /** It has neither an actor nor a request. */
  readonly isAnonymous: boolean;
}

/** What a key's admitted events with one wording come to. */
export interface Lesson {
  readonly words: string;
  /** The net mass of the events, as the key's posterior has it. */
  mass: number;
  /** These three are decayed, so that a newer event outweighs an older one that it contradicts. */
  net: number;
  total: number;
  heaviest: number;
  /** The most that any one of the events is still worth. */
  strength: number;
  lastAnonymous?: Admitted;
}

export function rememberedSince(nowMs: number, policy: Policy): number {
  return Math.max(0, Math.ceil(nowMs - REMEMBERED_HALF_LIVES * policy.halfLifeMs));
}

/** What was learnt about a wording stays useful much longer than the mass that it took up. */
export function fadingAt(ageMs: number, policy: Policy): number {
  const age = Math.min(1, Math.max(0, ageMs) / (REMEMBERED_HALF_LIVES * policy.halfLifeMs));
  return 1 - age * age * age;
}

function isBurst(event: Admitted, last: Admitted | undefined): boolean {
  if (!event.isAnonymous || !last) return false;
  return last.weight * event.weight > 0 && Math.abs(last.atMs - event.atMs) < BURST_MS;
}

/** `admitted` has the newest first. */
export function lessonsOf(admitted: readonly Admitted[], nowMs: number, policy: Policy): Lesson[] {
  const lessons = new Map<string, Lesson>();
  const decayRate = Math.LN2 / policy.halfLifeMs;
  for (const event of admitted) {
    const { weight, atMs, words } = event;
    const decayed = weight * Math.exp(-Math.max(0, nowMs - atMs) * decayRate);
    // A weight can be too small, or too large, for the precision that ranking reads it in.
    if (decayed === 0 || !Number.isFinite(decayed)) continue;
    let lesson = lessons.get(words);
    if (!lesson)
      lessons.set(words, (lesson = { words, mass: 0, net: 0, total: 0, heaviest: 0, strength: 0 }));
    const counted = isBurst(event, lesson.lastAnonymous) ? decayed * BURST_PART : decayed;
    if (event.isAnonymous) lesson.lastAnonymous = event;
    lesson.mass += decayed;
    lesson.net += counted;
    lesson.total += Math.abs(counted);
    lesson.heaviest = Math.max(lesson.heaviest, Math.abs(counted));
    lesson.strength = Math.max(lesson.strength, Math.abs(weight) * fadingAt(nowMs - atMs, policy));
  }
  return [...lessons.values()];
}

/** The lesson's signed weight for a query with the very same words. */
export function worthOf({ net, total, heaviest, strength }: Lesson): number {
  return (
    (net / total) * strength * (total === heaviest ? 1 : (total / heaviest) ** REPEAT_EXPONENT)
  );
}
