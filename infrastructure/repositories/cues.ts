import type { Admitted } from '../../domain/ranking/lessons';

// A cue is all that ranking reads of an event, as one short text: its time, its signed weight,
// whether it is anonymous, and the words of its question.
// The database joins these much faster than it prints numbers.

const TIME_LENGTH = 8;
const WEIGHT_LENGTH = 6;
export const CUE_HEAD_LENGTH = TIME_LENGTH + WEIGHT_LENGTH;

/** Numbers are written in base 64, with the characters from "0" on, which hold no comma. */
const BASE = 64;
const FIRST_DIGIT = 48;

/** The weight's 32 bits leave room for this one above them. */
const ANONYMOUS = 2 ** 32;

const weight = new Float32Array(1);
const weightBits = new Uint32Array(weight.buffer);

function written(value: number, length: number): string {
  let text = '';
  for (let rest = value; text.length < length; rest = Math.floor(rest / BASE))
    text = String.fromCharCode(FIRST_DIGIT + (rest % BASE)) + text;
  return text;
}

function read(text: string, start: number, length: number): number {
  let value = 0;
  for (let index = start; index < start + length; index++)
    value = value * BASE + text.charCodeAt(index) - FIRST_DIGIT;
  return value;
}

export function cueOf(event: Admitted): string {
  weight[0] = event.weight;
  const bits = weightBits[0]! + (event.isAnonymous ? ANONYMOUS : 0);
  return written(event.atMs, TIME_LENGTH) + written(bits, WEIGHT_LENGTH) + event.words;
}

export function wordsIn(cue: string | null): string {
  return cue?.slice(CUE_HEAD_LENGTH) ?? '';
}

/** `cues` has commas between them. */
export function admittedIn(cues: string): Admitted[] {
  const events: Admitted[] = [];
  for (let start = 0, end; start < cues.length; start = end + 1) {
    end = cues.indexOf(',', start);
    if (end === -1) end = cues.length;
    const bits = read(cues, start + TIME_LENGTH, WEIGHT_LENGTH);
    weightBits[0] = bits;
    events.push({
      weight: weight[0]!,
      atMs: read(cues, start, TIME_LENGTH),
      words: cues.slice(start + CUE_HEAD_LENGTH, end),
      isAnonymous: bits >= ANONYMOUS,
    });
  }
  return events;
}
