import { hashOf } from '../hash';

// A voice says who an event or an example came from. It is a 24-bit hash of the actor's id, or one of two marks.

/** It has neither an actor nor a request. */
export const ANONYMOUS = 0;
/** It has a request, but no actor. */
export const IN_REQUEST = 1;

const FIRST_OF_ACTORS = 2;
const VOICES = 2 ** 24;

export function voiceOf({ actorId, requestId }: { actorId?: string; requestId?: string }): number {
  if (actorId === undefined) return requestId === undefined ? ANONYMOUS : IN_REQUEST;
  return FIRST_OF_ACTORS + (hashOf(actorId) % (VOICES - FIRST_OF_ACTORS));
}

export const isActor = (voice: number) => voice >= FIRST_OF_ACTORS;

/** Anonymous events that are closer than this may have one sender, and count as one. */
export const BURST_MS = 10 * 60_000;
