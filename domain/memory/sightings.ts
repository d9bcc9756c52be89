import type { FeedbackEvent } from '../gate/feedback-event';
import { BURST_MS, voiceOf } from './voice';

// An actor's fair share depends on how many actors the profile has. To count them without reading the
// whole log, a few log rows are marked as sightings: one for each actor in four weeks.

export interface Sighting {
  readonly atMs: number;
  readonly voice: number;
}

/** A profile with more actors than this gives each the smallest share anyway, so no more are read. */
export const MAX_SIGHTINGS = 64;
const APART_MS = 28 * 86_400_000;

/** How many actors a profile lately has, or 0 if that is not known. Its sightings are newest first. */
export function countActors(sightings: readonly Sighting[] = []): number {
  const sinceMs = (sightings[0]?.atMs ?? 0) - 2 * APART_MS;
  const voices = new Set<number>();
  for (const { atMs, voice } of sightings) if (atMs > sinceMs) voices.add(voice);
  return voices.size;
}

/** Gives a sighting if the event tells something new of its profile's actors. */
export function newSighting(
  sightings: readonly Sighting[],
  { actorId, requestId, atMs }: FeedbackEvent,
): Sighting | undefined {
  const sinceMs = atMs - APART_MS;
  if ((sightings[MAX_SIGHTINGS - 1]?.atMs ?? -Infinity) > sinceMs) return undefined;
  // With no actor, each request is a person, and so is each burst outside requests.
  const voice = voiceOf({ actorId: actorId ?? requestId ?? String(Math.floor(atMs / BURST_MS)) });
  const isKnown = sightings.some((other) => other.voice === voice && other.atMs > sinceMs);
  return isKnown ? undefined : { atMs, voice };
}
