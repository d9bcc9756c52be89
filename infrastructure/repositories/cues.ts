import { fromDigits, toDigits } from '../../domain/digits';
import type { Admitted } from '../../domain/ranking/lessons';

// A cue is all that ranking reads of an event, as one short text: its time, its signed weight,
// whether it is anonymous, and the words of its question.
// The database joins these much faster than it prints numbers.

const TIME_LENGTH = 8;
const WEIGHT_LENGTH = 6;
export const CUE_HEAD_LENGTH = TIME_LENGTH + WEIGHT_LENGTH;

/** The weight's 32 bits leave room for this one above them. */
const ANONYMOUS = 2 ** 32;

const weight = new Float32Array(1);
const weightBits = new Uint32Array(weight.buffer);

export function cueOf(event: Admitted): string {
  weight[0] = event.weight;
  const bits = weightBits[0]! + (event.isAnonymous ? ANONYMOUS : 0);
  return toDigits(event.atMs, TIME_LENGTH) + toDigits(bits, WEIGHT_LENGTH) + event.words;
}

export function wordsIn(cue: string | null): string {
  return cue?.slice(CUE_HEAD_LENGTH) ?? '';
}

/** `cues` has commas between them. */
export function admittedIn(cues: string | null): Admitted[] {
  if (cues === null) return [];
  const events: Admitted[] = [];
  for (let start = 0, end; start < cues.length; start = end + 1) {
    end = cues.indexOf(',', start);
    if (end === -1) end = cues.length;
    const bits = fromDigits(cues, start + TIME_LENGTH, WEIGHT_LENGTH);
    weightBits[0] = bits;
    events.push({
      weight: weight[0]!,
      atMs: fromDigits(cues, start, TIME_LENGTH),
      words: cues.slice(start + CUE_HEAD_LENGTH, end),
      isAnonymous: bits >= ANONYMOUS,
    });
  }
  return events;
}
