import type { Policy } from '../gate/policy';

/** An event counts for ranking until it is this many half-lives old. */
export const REMEMBERED_HALF_LIVES = 8;

/** Repeats of one query add little, so that a flood of them teaches hardly more than one. */
const REPEAT_EXPONENT = 0.1;

/** An admitted implicit event that had a question. */
export interface Admitted {
  /** Negative for an event against the target. */
  readonly weight: number;
  readonly atMs: number;
  readonly words: string;
}

/** What a key's admitted events with one wording come to. */
export interface Lesson {
  readonly words: string;
  /** These three are decayed, so that a newer event outweighs an older one that it contradicts. */
  net: number;
  total: number;
  heaviest: number;
  /** The most that any one of the events is still worth. */
  strength: number;
}

/** What was learnt about a wording stays useful much longer than the mass that it took up. */
export function fadingAt(ageMs: number, policy: Policy): number {
  const age = Math.min(1, Math.max(0, ageMs) / (REMEMBERED_HALF_LIVES * policy.halfLifeMs));
  return 1 - age * age * age;
}

export function lessonsOf(admitted: readonly Admitted[], nowMs: number, policy: Policy): Lesson[] {
  const lessons = new Map<string, Lesson>();
  const decayRate = Math.LN2 / policy.halfLifeMs;
  for (const { weight, atMs, words } of admitted) {
    const decayed = weight * Math.exp(-Math.max(0, nowMs - atMs) * decayRate);
    // A weight can be too small, or too large, for the precision that ranking reads it in.
    if (decayed === 0 || !Number.isFinite(decayed)) continue;
    let lesson = lessons.get(words);
    if (!lesson)
      lessons.set(words, (lesson = { words, net: 0, total: 0, heaviest: 0, strength: 0 }));
    lesson.net += decayed;
    lesson.total += Math.abs(decayed);
    lesson.heaviest = Math.max(lesson.heaviest, Math.abs(decayed));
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
