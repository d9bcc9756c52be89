import { decayedMass } from '../gate/mass-accumulator';
import type { Policy } from '../gate/policy';
import { freshness, USES_PER_CAP, usesIn, type Trace } from './trace';
import { ANONYMOUS, BURST_MS, isActor } from './voice';

// The gate admits too few events to learn many questions from. So ranking has a second, larger
// budget for each key. It is added up from the events that are remembered, and has no state of its own.

/** Ranking reads this many of a key's latest remembered events: its memory. */
export const MEMORY_SIZE = 192;
/** The budget has room for this many events. Each frees its room as it decays. */
const BUDGET = 128;
const BUDGET_HALF_LIVES = 8;

/** This many events in a row on one side show that people have changed their minds. */
export const STREAK = 5;
/** The room beyond the budget for events that go on with such a streak, so that a busy key can change too. */
const RESERVE = 32;

/** Weights have single precision here. */
const ROUNDING = 1e-5;

/** How many uses one actor's events count for at most, on each side of a key. */
export function fairShare(actors: number, policy: Policy, whole = BUDGET): number {
  if (policy.actorShare >= 1 || actors === 1) return Infinity;
  return Math.max(policy.actorShare * USES_PER_CAP, actors && whole / actors);
}

export interface Offer {
  readonly trace: Trace;
  /** Whether the gate has admitted it. It then needs no room in the budget. */
  readonly isAdmitted: boolean;
  /** How many events in a row its side has had, with this one. */
  readonly streak: number;
  /** How many actors the profile lately has. */
  readonly actors: number;
}

const isSameSide = (a: Trace, b: Trace) => a.weight > 0 === b.weight > 0;

/** Whether a key remembers a new event. `memory` is newest first. */
export function remembers(memory: readonly Trace[], offer: Offer, policy: Policy): boolean {
  const { trace, isAdmitted, actors } = offer;
  const own = memory.filter((other) => other.voice === trace.voice && isSameSide(other, trace));
  const fitsShare = (share: number, partOf: (other: Trace) => number) => {
    if (trace.voice === ANONYMOUS)
      return own.every(({ atMs }) => Math.abs(trace.atMs - atMs) >= BURST_MS);
    if (!isActor(trace.voice) || own.length === 0) return true;
    const held = own.reduce((sum, other) => sum + usesIn(other.weight, policy) * partOf(other), 0);
    return held + usesIn(trace.weight, policy) <= share + ROUNDING;
  };

  // In a full memory it would push another event out, so it must count in full itself.
  const isFull = memory.length >= MEMORY_SIZE;
  const fresh = ({ atMs }: Trace) => freshness(atMs, trace.atMs, policy);
  if (isFull && !fitsShare(fairShare(actors, policy, MEMORY_SIZE), fresh)) return false;
  if (isAdmitted) return true;

  const decayed = ({ atMs }: Trace) =>
    decayedMass(1, trace.atMs - atMs, BUDGET_HALF_LIVES * policy.halfLifeMs);
  if (!fitsShare(fairShare(actors, policy), decayed)) return false;
  const taken = memory.reduce((sum, other) => sum + decayed(other), 0);
  return taken + 1 <= BUDGET + (isChangeOfMind(memory, offer) ? RESERVE : 0) + ROUNDING;
}

/** A request counts once for a target: as a use if any reaction says so, and otherwise against it. */
export function isRepeat(memory: readonly Trace[], trace: Trace): boolean {
  return memory.some(
    ({ occasion, weight }) => occasion === trace.occasion && (weight > 0 || trace.weight < 0),
  );
}

function isChangeOfMind(memory: readonly Trace[], { trace, streak }: Offer): boolean {
  if (streak <= STREAK) return false;
  return memory.filter((other) => isSameSide(other, trace)).length < memory.length / 2;
}
