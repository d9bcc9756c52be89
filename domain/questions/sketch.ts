import { fromDigits, toDigits } from '../digits';

/**
 * What is kept of a query's embedding: its length, and 750 signs of it after a fixed random rotation
 * (SimHash). The part of the signs in which two sketches differ estimates the angle between their vectors.
 * Sketches are stored and cannot be made again, so the way they are made must never change.
 */
export type Sketch = string;

export const MIN_DIMENSIONS = 2;
export const MAX_DIMENSIONS = 8192;

const HEAD_LENGTH = 3;
const [WORDS, WORD_LENGTH, WORD_BITS] = [25, 5, 30];
const BITS = WORDS * WORD_BITS;
export const SKETCH_PATTERN = new RegExp(`^[0-o]{${HEAD_LENGTH + WORDS * WORD_LENGTH}}$`);

const ROUNDS = 3;
const SMALLEST_SIZE = 1024;

export function sketchOf(embedding: ArrayLike<number>): Sketch {
  const values = rotated(embedding);
  // A value that should be zero can be off by a rounding error, which must not decide its sign.
  const zero = 1e-6 * values.length;
  let sketch = toDigits(embedding.length, HEAD_LENGTH);
  for (let start = 0; start < BITS; start += WORD_BITS) {
    let word = 0;
    for (let bit = 0; bit < WORD_BITS; bit++) if (values[start + bit]! > zero) word |= 1 << bit;
    sketch += toDigits(word, WORD_LENGTH);
  }
  return sketch;
}

/** Without a rotation the signs would say little, because in some models nearly all numbers have the same sign. */
function rotated(embedding: ArrayLike<number>): Float64Array {
  const size = Math.max(SMALLEST_SIZE, 2 ** Math.ceil(Math.log2(embedding.length)));
  const values = new Float64Array(size);
  values.set(embedding);
  let largest = 0;
  for (let index = 0; index < size; index++) largest = Math.max(largest, Math.abs(values[index]!));
  for (let index = 0; index < size; index++) values[index]! /= largest;

  for (let round = 0, random = 0x2545f491; round < ROUNDS; round++) {
    for (let index = 0; index < size; index++) {
      // Marsaglia's xorshift.
      random ^= random << 13;
      random ^= random >>> 17;
      random ^= random << 5;
      values[index]! *= (random >> 31) | 1;
    }
    hadamardTransform(values);
  }
  return values;
}

function hadamardTransform(values: Float64Array): void {
  for (let span = 1; span < values.length; span *= 2) {
    for (let block = 0; block < values.length; block += 2 * span) {
      for (let index = block; index < block + span; index++) {
        const other = values[index + span]!;
        values[index + span] = values[index]! - other;
        values[index]! += other;
      }
    }
  }
}

/** The embedding's length, and then the words of signs. */
export function sketchNumbers(sketch: Sketch): number[] {
  const numbers = [fromDigits(sketch, 0, HEAD_LENGTH)];
  for (let word = 0; word < WORDS; word++)
    numbers.push(fromDigits(sketch, HEAD_LENGTH + word * WORD_LENGTH, WORD_LENGTH));
  return numbers;
}

/**
 * The angle between two embeddings, from 0 to 1. `b` has the numbers of its sketch from `start` on.
 * Embeddings of different lengths have no angle, and give NaN.
 */
export function angleBetween(a: Int32Array, b: Int32Array, start: number): number {
  if (a[0] !== b[start]) return NaN;
  // Each byte counts the bits that differ in that byte of all the words, which is 200 at most.
  let bytes = 0;
  for (let word = 1; word <= WORDS; word++) {
    const differing = a[word]! ^ b[start + word]!;
    const pairs = differing - ((differing >> 1) & 0x55555555);
    const fours = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333);
    bytes = (bytes + ((fours + (fours >> 4)) & 0x0f0f0f0f)) | 0;
  }
  return ((bytes & 255) + ((bytes >> 8) & 255) + ((bytes >> 16) & 255) + (bytes >>> 24)) / BITS;
}
