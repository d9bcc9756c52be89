import { compositeId, profileIdentity, type Profile } from '../gate/key';
import type { Memories } from '../memory/remember';
import { countActors } from '../memory/sightings';
import { isActor, voiceOf } from '../memory/voice';
import type { StoredRequest } from '../requests/request';

/** Trust is fitted to this many of a profile's latest examples. */
export const SAMPLE_SIZE = 2000;
/** Only this many of a request's targets are kept, from the top. */
export const MAX_EXAMPLE_TARGETS = 20;

/** Once the sample is full, only this many join in an hour, so that no flood can replace it at once. */
export const EXAMPLES_PER_HOUR = 20;
const HOUR_MS = 3_600_000;

/** A request in which something was used: what trust learns from. */
export interface Example {
  /** The features of the targets, in the order shown, as they were when they were ranked. */
  readonly features: string;
  /** A bit for each of those targets, from the lowest, which is set if it was used. */
  readonly used: number;
  /** How many targets were shown before them, on earlier pages. */
  readonly skipped: number;
  /** The hour of the request, counted from 1970. */
  readonly hour: number;
  readonly voice: number;
}

export interface NewExample extends Example, Profile {
  readonly requestRowId: number;
  /** From 1 in each profile. Writers do not wait for each other, so two may take the same number. */
  readonly number: number;
}

/** One hour of one profile's sample. */
export interface Hour extends Profile {
  readonly hour: number;
}

export interface HourState {
  /** The voices of its examples, up to `EXAMPLES_PER_HOUR`. */
  readonly voices: readonly number[];
  /** The number of the profile's latest example, or 0. */
  readonly latestNumber: number;
}

export const hourIdentity = ({ namespace, profileId, hour }: Hour) =>
  compositeId(hour, namespace, profileId);

/** What tells whether a profile's sample has changed. */
export interface SampleRevision {
  readonly latestNumber: number;
  /** The latest example as a text. After a rollback or a restore, another can have its number. */
  readonly latest: string;
  /** Rises whenever examples are removed, from any profile. */
  readonly removals: number;
}

export const hourAt = ({ namespace, profileId }: Profile, atMs: number): Hour => ({
  namespace,
  profileId,
  hour: Math.floor(atMs / HOUR_MS),
});

/** Gives nothing for a request that cannot become an example. */
export function hourOf({ namespace, profileId, features, atMs }: StoredRequest): Hour | undefined {
  if (profileId === undefined || features === undefined) return undefined;
  return hourAt({ namespace, profileId }, atMs);
}

function usedBitsOf({ serves, skipped }: StoredRequest): number {
  let bits = 0;
  for (const { position, click, grade } of serves)
    if (position - skipped <= MAX_EXAMPLE_TARGETS && (click === 'used' || grade === 'used'))
      bits |= 1 << (position - skipped - 1);
  return bits;
}

/** Only a request's first uses make an example. */
export const withoutSpentFeatures = (request: StoredRequest): StoredRequest =>
  usedBitsOf(request) === 0 ? request : { ...request, features: undefined };

/** Once the sample is full, an actor may have their fair share of an hour's examples, and at least one. */
export function hasRoom({ voices, latestNumber }: HourState, voice: number, actors: number) {
  if (latestNumber < SAMPLE_SIZE) return true;
  const own = isActor(voice) ? voices.filter((each) => each === voice).length : 0;
  const share = Math.max(1, actors && Math.floor(EXAMPLES_PER_HOUR / actors));
  return voices.length < EXAMPLES_PER_HOUR && own < share;
}

/** The examples that these requests make. `hours` has the state of each one's hour, by `hourIdentity`. */
export function newExamples(
  requests: readonly StoredRequest[],
  hours: ReadonlyMap<string, HourState>,
  sightings: Memories['sightings'],
): NewExample[] {
  const examples: NewExample[] = [];
  const [numbers, voicesByHour] = [new Map<string, number>(), new Map<string, number[]>()];
  for (const request of requests) {
    const [hour, used, voice] = [hourOf(request), usedBitsOf(request), voiceOf(request)];
    if (!hour || used === 0) continue;
    const [identity, profile] = [hourIdentity(hour), profileIdentity(hour)];
    const stored = hours.get(identity)!;
    const voices = voicesByHour.get(identity) ?? stored.voices;
    const latestNumber = numbers.get(profile) ?? stored.latestNumber;
    if (!hasRoom({ voices, latestNumber }, voice, countActors(sightings.get(profile)))) continue;
    const number = latestNumber + 1;
    numbers.set(profile, number);
    voicesByHour.set(identity, [...voices, voice].slice(0, EXAMPLES_PER_HOUR));
    const { rowId: requestRowId, features, skipped } = request;
    examples.push({ ...hour, requestRowId, number, used, voice, skipped, features: features! });
  }
  return examples;
}

/**
 * The number of the last example that trust is fitted to: 120 when there are 127. Fitting after
 * every new example would be slow, and with fixed steps every process gets the same trust.
 */
export function checkpointOf({ latestNumber }: SampleRevision): number {
  const step = latestNumber < 50 ? 1 : latestNumber < 500 ? 10 : 100;
  return latestNumber - (latestNumber % step);
}
