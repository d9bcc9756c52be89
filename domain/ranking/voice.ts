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

/** An actor with only one of these events cannot reach their limit, so ranking need not track them. */
export function withoutLoneActors(voices: readonly number[]): number[] {
  const isLone = (voice: number) => voices.indexOf(voice) === voices.lastIndexOf(voice);
  return voices.map((voice) => (voice >= FIRST_OF_ACTORS && isLone(voice) ? IN_REQUEST : voice));
}
