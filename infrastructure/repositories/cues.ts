import { fromDigits, toDigits } from '../../domain/digits';
import { packed } from '../../domain/questions/packed-questions';
import type { Question } from '../../domain/questions/question';
import type { Admitted } from '../../domain/ranking/uses';
import { withoutLoneActors } from '../../domain/ranking/voice';

// A cue is all that ranking reads of an implicit event, as one short text: its time, its signed
// weight, its voice and its question. The database joins these much faster than it prints numbers.

const TIME_LENGTH = 8;
const WEIGHT_LENGTH = 6;
const VOICE_LENGTH = 4;
export const CUE_HEAD_LENGTH = TIME_LENGTH + WEIGHT_LENGTH + VOICE_LENGTH;

const weight = new Float32Array(1);
const weightBits = new Uint32Array(weight.buffer);

export function cueOf(
  event: Record<'weight' | 'atMs' | 'voice', number> & { question: Question },
): string {
  weight[0] = event.weight;
  return (
    toDigits(event.atMs, TIME_LENGTH) +
    toDigits(weightBits[0]!, WEIGHT_LENGTH) +
    toDigits(event.voice, VOICE_LENGTH) +
    event.question
  );
}

function weightOf(cue: string): number {
  weightBits[0] = fromDigits(cue, TIME_LENGTH, WEIGHT_LENGTH);
  return weight[0]!;
}

export function admittedOf(cues: readonly string[]): Admitted {
  return {
    weights: cues.map(weightOf),
    timesMs: cues.map((cue) => fromDigits(cue, 0, TIME_LENGTH)),
    voices: withoutLoneActors(
      cues.map((cue) => fromDigits(cue, TIME_LENGTH + WEIGHT_LENGTH, VOICE_LENGTH)),
    ),
    questions: packed(cues, CUE_HEAD_LENGTH),
  };
}
