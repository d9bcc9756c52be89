// Whole numbers as text in base 64. The digits are the characters from "0" on, so none is a space
// or a comma. Questions, cues and features are stored this way.

export const DIGIT_BASE = 64;
export const FIRST_DIGIT = 48;

export function toDigits(value: number, length: number): string {
  let text = '';
  for (let rest = value; text.length < length; rest = Math.floor(rest / DIGIT_BASE))
    text = String.fromCharCode(FIRST_DIGIT + (rest % DIGIT_BASE)) + text;
  return text;
}

export function fromDigits(text: string, start: number, length: number): number {
  let value = 0;
  for (let index = start; index < start + length; index++)
    value = value * DIGIT_BASE + text.charCodeAt(index) - FIRST_DIGIT;
  return value;
}
