import { compositeId, type Profile } from '../gate/key';
import { hashOf } from '../hash';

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

/** A request that was served with its features, and is no example yet. */
export interface Opening extends Omit<Example, 'used'>, Profile {
  readonly requestRowId: number;
  /** The number of its profile's latest example, or 0. */
  readonly latestNumber: number;
  readonly isSlotTaken: boolean;
}

export interface NewExample extends Opening, Example {
  /** From 1 in each profile. Writers do not wait for each other, so two may take the same number. */
  readonly number: number;
}

/** What tells whether a profile's sample has changed. */
export interface SampleRevision {
  readonly latestNumber: number;
  /** Rises whenever examples are removed, from any profile. */
  readonly removals: number;
}

/** A request can become an example when something in it is first used. */
export function newExamples(
  openings: readonly Opening[],
  usedPositionsIn: (requestRowId: number) => number[],
): NewExample[] {
  const examples: NewExample[] = [];
  const [numbers, taken] = [new Map<string, number>(), new Set<string>()];
  for (const opening of openings) {
    const used = usedPositionsIn(opening.requestRowId)
      .filter((position) => position <= MAX_EXAMPLE_TARGETS)
      .reduce((bits, position) => bits | (1 << (position - 1)), 0);
    const profile = compositeId(opening.namespace, opening.profileId);
    const slot = compositeId(opening.slot, profile);
    const number = (numbers.get(profile) ?? opening.latestNumber) + 1;
    const hasRoom = number <= SAMPLE_SIZE || !(opening.isSlotTaken || taken.has(slot));
    if (used === 0 || !hasRoom) continue;
    numbers.set(profile, number);
    taken.add(slot);
    examples.push({ ...opening, used, number });
  }
  return examples;
}

/** An actor always gets the same slot of an hour, and so has one example in it at most. */
export function slotOf(request: { atMs: number; actorId?: string; requestId: string }): number {
  const { atMs, actorId, requestId } = request;
  return (
    Math.floor(atMs / HOUR_MS) * SLOTS_PER_HOUR + (hashOf(actorId ?? requestId) % SLOTS_PER_HOUR)
  );
}

export const hourOf = ({ slot }: Example) => Math.floor(slot / SLOTS_PER_HOUR);

/**
 * The number of the last example that counts so far. Fitting again for each new one would be slow,
 * and with fixed steps every process arrives at the same trust.
 */
export function checkpointOf({ latestNumber }: SampleRevision): number {
  const step = latestNumber < 50 ? 1 : latestNumber < 500 ? 10 : 100;
  return latestNumber - (latestNumber % step);
}
