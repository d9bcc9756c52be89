import type { FeedbackEvent } from '../gate/feedback-event';
import { capOf, type Policy } from '../gate/policy';
import { signOf } from '../gate/signal';
import { hashOf } from '../hash';
import { fingerprintOf, type Question } from '../questions/question';
import { voiceOf } from './voice';

/** What ranking remembers of an implicit event, beside its query. */
export interface Trace {
  readonly atMs: number;
  readonly eventId: number;
  /** Negative for an event against the target. */
  readonly weight: number;
  readonly voice: number;
  /** A hash that the events of one request share. */
  readonly occasion: number;
}

export function traceOf(
  event: Pick<FeedbackEvent, 'signal' | 'atMs' | 'actorId' | 'requestId'>,
  { eventId, weight, question }: { eventId: number; weight: number; question: Question },
): Trace {
  const occasion = hashOf(`${event.requestId ?? `\0${eventId}`} ${fingerprintOf(question)}`) >>> 2;
  // The weight is stored with single precision.
  const signed = signOf(event.signal) * Math.fround(weight);
  return { atMs: event.atMs, eventId, weight: signed, voice: voiceOf(event), occasion };
}

/** Ranking counts in uses. As under the default policy, this many of them fill the gate's cap. */
export const USES_PER_CAP = 15;

export const usesIn = (weight: number, policy: Policy) =>
  USES_PER_CAP * Math.min(1, Math.abs(weight) / capOf(policy));

/** A year, under the default policy. */
const LIFE_IN_HALF_LIVES = 52;

/** The part of an event that still counts: seven eighths after half its life, and nothing at the end. */
export function freshness(atMs: number, nowMs: number, policy: Policy): number {
  const age = Math.min(1, Math.max(0, nowMs - atMs) / (LIFE_IN_HALF_LIVES * policy.halfLifeMs));
  return 1 - age * age * age;
}
