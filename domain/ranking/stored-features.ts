import { DIGIT_BASE, fromDigits, toDigits } from '../digits';
import type { Feature, Features } from './features';

// A candidate's features are stored as a mark that names their layout, and then two digits for each:
// from -32 to 32, in steps of 1/64. A stored layout never changes. A feature that it lacks reads as 0.

const LENGTH = 2;
const STEPS_PER_UNIT = 64;
const ZERO = DIGIT_BASE ** LENGTH / 2;
const TEXTS = Array.from({ length: 2 * ZERO }, (_, steps) => toDigits(steps, LENGTH));

/** Schema version 3 wrote no mark. */
const UNMARKED: readonly Feature[] = [
  ...(['place', 'score', 'uses', 'negatives', 'similarUses', 'similarNegatives'] as const),
  ...(['generalUses', 'votes', 'similarVotes', 'generalVotes', 'answerVotes'] as const),
];
/** The marks are the letters from "p" on, which are not digits. */
const LAYOUTS: Record<string, readonly Feature[]> = {
  p: [...UNMARKED, 'wordingUses', 'wordingNegatives', 'unconfirmedVotes'],
  z: [],
};
const MARK = 'p';
/** A pinned target has none, so that trust learns nothing from its place. */
export const PINNED_FEATURES = 'z';

export function featuresText(features: Features): string {
  let text = MARK;
  for (const name of LAYOUTS[MARK]!) {
    const steps = Math.round(features[name] * STEPS_PER_UNIT) + ZERO;
    text += TEXTS[Math.max(0, Math.min(TEXTS.length - 1, steps))]!;
  }
  return text;
}

function layoutAt(text: string, start: number) {
  const marked = LAYOUTS[text[start]!];
  const [names, first] = marked ? [marked, start + 1] : [UNMARKED, start];
  return { names, first, end: first + names.length * LENGTH };
}

export const isFeaturesText = (text: string) =>
  /^[p-z]?[0-o]*$/.test(text) && layoutAt(text, 0).end === text.length;

/** The features of each candidate in texts that were joined. */
export function featuresIn(text: string): Partial<Features>[] {
  const rows: Partial<Features>[] = [];
  for (let row = layoutAt(text, 0); row.end <= text.length; row = layoutAt(text, row.end)) {
    const features: Partial<Features> = {};
    for (const [index, name] of row.names.entries())
      features[name] =
        (fromDigits(text, row.first + index * LENGTH, LENGTH) - ZERO) / STEPS_PER_UNIT;
    rows.push(features);
  }
  return rows;
}
