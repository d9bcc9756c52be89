import { clockOf, massOf } from './evidence';
import type { FeedbackEvent } from './feedback-event';
import { gateDecision, TOLERANCE } from './gate-decision';
import type { ClampReason, GateNumbers } from './gate-outcome';
import { compositeId } from './key';
import type { KeyState } from './key-state';
import { decayedMass, type MassAccumulator } from './mass-accumulator';
import { capOf, type Policy } from './policy';
import { isImplicit, sideOf } from './signal';

interface Offer extends Pick<FeedbackEvent, 'signal' | 'mode' | 'atMs' | 'ignoresShares'> {
  readonly weight: number;
}

/** An actor who may hold part of a key's mass. */
export interface Holder {
  readonly keyId: number;
  readonly actorId: string;
}

/** Whether the event's weight, if it is admitted, counts towards an actor's share. */
export function isHeld({ actorId, signal, mode }: FeedbackEvent): boolean {
  return actorId !== undefined && isImplicit(signal) && mode === 'nominal';
}

export function holderIdentity({ keyId, actorId }: Holder): string {
  return compositeId(keyId, actorId);
}

/**
 * Decides an implicit event. `held` is the weight that its actor already has on the key, if
 * `actorShare` applies. A late event must fit at its full weight, but adds only its decayed weight:
 * 0.05 of 0.1 if it is one half-life late.
 */
export function admit(
  offer: Offer,
  state: KeyState,
  held: MassAccumulator | undefined,
  policy: Policy,
): GateNumbers {
  const mass = massOf(state, offer.atMs, policy);
  const massBefore = mass.total;
  if (offer.mode === 'forcedZero')
    return { kind: 'forcedZero', effectiveWeight: 0, massBefore, massAfter: massBefore };

  const { weight } = offer;
  const side = sideOf(offer.signal);
  const cap = capOf(policy);
  const left = decayedMass(weight, mass.atMs - offer.atMs, policy.halfLifeMs);

  const actorsRoom = actorsRoomFor(weight, policy);
  if (held && gateDecision(held.massAt(mass.atMs, policy), weight, actorsRoom).kind === 'clamped')
    return clamped('actorShare', massBefore);
  if (gateDecision(massBefore, weight, cap).kind === 'clamped') return clamped('cap', massBefore);
  if (!offer.ignoresShares && state.demand.isContested(side)) {
    const share = state.demand.with(side, left, mass.atMs, policy).shareOf(side, policy);
    // Half the weight, so that a side's room is rounded to the nearest whole event.
    if (mass[side] + weight / 2 > cap * share + TOLERANCE) return clamped('sideShare', massBefore);
  }
  return { kind: 'folded', effectiveWeight: weight, massBefore, massAfter: massBefore + left };
}

/**
 * Whether an event counts towards its side's part of the cap. A clamped event does not, if its
 * actor already holds more than it weighs. Otherwise one actor could enlarge their side's part by
 * clicking again and again.
 */
export function countsAsDemand(
  { kind }: GateNumbers,
  offer: Offer,
  state: KeyState,
  held: MassAccumulator | undefined,
  policy: Policy,
): boolean {
  if (kind === 'folded' || !held) return true;
  return held.massAt(Math.max(offer.atMs, clockOf(state)), policy) <= offer.weight + TOLERANCE;
}

/**
 * Decides an event that `move` copies. Only its decayed weight has to fit, so a target that is only
 * renamed keeps all its events.
 */
export function admitMoved(
  { weight, atMs }: Offer,
  state: KeyState,
  held: MassAccumulator | undefined,
  nowMs: number,
  policy: Policy,
): GateNumbers {
  const { total, atMs: clockMs } = massOf(state, nowMs, policy);
  const left = decayedMass(weight, clockMs - atMs, policy.halfLifeMs);
  const fits = (mass: number, room: number) => gateDecision(mass, left, room).kind === 'folded';
  if (held && !fits(held.massAt(clockMs, policy), actorsRoomFor(weight, policy)))
    return clamped('actorShare', total);
  if (!fits(total, capOf(policy))) return clamped('cap', total);
  return { kind: 'folded', effectiveWeight: weight, massBefore: total, massAfter: total + left };
}

const actorsRoomFor = (weight: number, policy: Policy) =>
  Math.max(capOf(policy) * policy.actorShare, weight);

function clamped(reason: ClampReason, mass: number): GateNumbers {
  return { kind: 'clamped', reason, effectiveWeight: 0, massBefore: mass, massAfter: mass };
}

/** The first moment from `nowMs` on at which an event from a new actor would fold. */
export function nextFoldAt(
  signal: Offer['signal'],
  state: KeyState,
  nowMs: number,
  policy: Policy,
): number {
  const folds = (atMs: number) => {
    const offer = { signal, mode: 'nominal', weight: policy.implicitWeight, atMs } as const;
    return admit(offer, state, undefined, policy).kind === 'folded';
  };
  if (folds(nowMs)) return nowMs;
  // Room only grows with time, so a binary search finds the moment.
  let [tooEarly, soonEnough] = [nowMs, Number.MAX_SAFE_INTEGER];
  while (soonEnough - tooEarly > 1) {
    const middle = tooEarly + Math.floor((soonEnough - tooEarly) / 2);
    if (folds(middle)) soonEnough = middle;
    else tooEarly = middle;
  }
  return soonEnough;
}
