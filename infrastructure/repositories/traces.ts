import { fromDigits, toDigits } from '../../domain/digits';
import { profileIdentity, type Profile } from '../../domain/gate/key';
import { hashOf } from '../../domain/hash';
import type { Sighting } from '../../domain/memory/sightings';
import type { Trace } from '../../domain/memory/trace';

// Traces and sightings are stored as short texts that sort by time. The database joins these much
// faster than it prints numbers, and reads them from an index alone.

const TIME_LENGTH = 8;
const VOICE_LENGTH = 4;
const WEIGHT_LENGTH = 6;
const HASH_LENGTH = 5;
export const EVENT_ID_LENGTH = 7;

export const EVENT_ID_START = TIME_LENGTH;
const WEIGHT_START = EVENT_ID_START + EVENT_ID_LENGTH;
const VOICE_START = WEIGHT_START + WEIGHT_LENGTH;
const OCCASION_START = VOICE_START + VOICE_LENGTH;
export const TRACE_LENGTH = OCCASION_START + HASH_LENGTH;

const weight = new Float32Array(1);
const weightBits = new Uint32Array(weight.buffer);

export function traceText(trace: Trace): string {
  weight[0] = trace.weight;
  return (
    toDigits(trace.atMs, TIME_LENGTH) +
    toDigits(trace.eventId, EVENT_ID_LENGTH) +
    toDigits(weightBits[0]!, WEIGHT_LENGTH) +
    toDigits(trace.voice, VOICE_LENGTH) +
    toDigits(trace.occasion, HASH_LENGTH)
  );
}

function traceIn(text: string, start: number): Trace {
  weightBits[0] = fromDigits(text, start + WEIGHT_START, WEIGHT_LENGTH);
  return {
    atMs: fromDigits(text, start, TIME_LENGTH),
    eventId: fromDigits(text, start + EVENT_ID_START, EVENT_ID_LENGTH),
    weight: weight[0]!,
    voice: fromDigits(text, start + VOICE_START, VOICE_LENGTH),
    occasion: fromDigits(text, start + OCCASION_START, HASH_LENGTH),
  };
}

const PREFIX_LENGTH = 2 * HASH_LENGTH;
const SIGHTING_LENGTH = PREFIX_LENGTH + TIME_LENGTH + VOICE_LENGTH;

/** A log row does not name its profile, so a sighting begins with a hash of that. */
export function sightingPrefix(profile: Profile): string {
  const identity = profileIdentity(profile);
  return toDigits(hashOf(identity, 1), HASH_LENGTH) + toDigits(hashOf(identity, 2), HASH_LENGTH);
}

export const sightingText = (profile: Profile, { atMs, voice }: Sighting) =>
  sightingPrefix(profile) + toDigits(atMs, TIME_LENGTH) + toDigits(voice, VOICE_LENGTH);

/** Reads texts of one length that were joined with commas. */
function eachIn<Item>(
  text: string | null,
  length: number,
  read: (text: string, start: number) => Item,
) {
  const items: Item[] = [];
  for (let start = 0; text && start < text.length; start += length + 1)
    items.push(read(text, start));
  return items;
}

export const tracesIn = (joined: string | null) => eachIn(joined, TRACE_LENGTH, traceIn);

export const sightingsIn = (joined: string | null): Sighting[] =>
  eachIn(joined, SIGHTING_LENGTH, (text, start) => ({
    atMs: fromDigits(text, start + PREFIX_LENGTH, TIME_LENGTH),
    voice: fromDigits(text, start + PREFIX_LENGTH + TIME_LENGTH, VOICE_LENGTH),
  }));
