import { compositeId, type Profile } from '../gate/key';
import { hashOf } from '../hash';
import { voiceOf } from '../ranking/voice';
import type { StoredRequest } from '../requests/request';

/** Trust is fitted to this many of a profile's latest examples. */
export const SAMPLE_SIZE = 2000;
/** Only this many of a request's targets are kept, from the top. */
export const MAX_EXAMPLE_TARGETS = 20;

/** Once the sample is full, only this many join in an hour, so that no flood can replace it at once. */
const SLOTS_PER_HOUR = 20;
const HOUR_MS = 3_600_000;

/** A request in which something was used: what trust learns from. */
export interface Example {
  /** The features of the targets, in the order shown, as they were when they were ranked. */
  readonly features: string;
  /** A bit for each of those targets, from the lowest, which is set if it was used. */
  readonly used: number;
  /** The hour of the request, and one of that hour's slots. */
  readonly slot: number;
  readonly voice: number;
}

export interface NewExample extends Example, Profile {
  readonly requestRowId: number;
  /** From 1 in each profile. Writers do not wait for each other, so two may take the same number. */
  readonly number: number;
}

/** One slot of one profile's sample. */
export interface Slot extends Profile {
  readonly slot: number;
}

export interface SlotState {
  readonly isTaken: boolean;
  /** The number of the profile's latest example, or 0. */
  readonly latestNumber: number;
}

export const slotIdentity = ({ namespace, profileId, slot }: Slot) =>
  compositeId(slot, namespace, profileId);

/** What tells whether a profile's sample has changed. */
export interface SampleRevision {
  readonly latestNumber: number;
  /** Rises whenever examples are removed, from any profile. */
  readonly removals: number;
}

/**
 * The slot that the request would take, if it can become an example. An actor always gets the same
 * slot of an hour, and so has one example in it at most.
 */
export function slotOf(request: StoredRequest): Slot | undefined {
  const { namespace, profileId, features, atMs, actorId, requestId } = request;
  if (profileId === undefined || features === undefined) return undefined;
  const inHour = hashOf(actorId ?? requestId) % SLOTS_PER_HOUR;
  return { namespace, profileId, slot: Math.floor(atMs / HOUR_MS) * SLOTS_PER_HOUR + inHour };
}

function usedBitsOf({ serves }: StoredRequest): number {
  let bits = 0;
  for (const { position, click, grade } of serves)
    if (position <= MAX_EXAMPLE_TARGETS && (click === 'used' || grade === 'used'))
      bits |= 1 << (position - 1);
  return bits;
}

/** Only a request's first uses make an example. */
export const withoutSpentFeatures = (request: StoredRequest): StoredRequest =>
  usedBitsOf(request) === 0 ? request : { ...request, features: undefined };

/** The examples that these requests make. `slots` has the state of each one's slot, by `slotIdentity`. */
export function newExamples(
  requests: readonly StoredRequest[],
  slots: ReadonlyMap<string, SlotState>,
): NewExample[] {
  const examples: NewExample[] = [];
  const [numbers, taken] = [new Map<string, number>(), new Set<string>()];
  for (const request of requests) {
    const [slot, used] = [slotOf(request), usedBitsOf(request)];
    if (!slot || used === 0) continue;
    const [identity, profile] = [slotIdentity(slot), compositeId(slot.namespace, slot.profileId)];
    const { latestNumber, isTaken } = slots.get(identity)!;
    const number = (numbers.get(profile) ?? latestNumber) + 1;
    if (number > SAMPLE_SIZE && (isTaken || taken.has(identity))) continue;
    numbers.set(profile, number);
    taken.add(identity);
    const { rowId: requestRowId, features } = request;
    examples.push({
      ...slot,
      requestRowId,
      number,
      used,
      features: features!,
      voice: voiceOf(request),
    });
  }
  return examples;
}

export const hourOf = ({ slot }: Example) => Math.floor(slot / SLOTS_PER_HOUR);

/**
 * The number of the last example that trust is fitted to: 120 when there are 127. Fitting after
 * every new example would be slow, and with fixed steps every process gets the same trust.
 */
export function checkpointOf({ latestNumber }: SampleRevision): number {
  const step = latestNumber < 50 ? 1 : latestNumber < 500 ? 10 : 100;
  return latestNumber - (latestNumber % step);
}
