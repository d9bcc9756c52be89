import { isTypedArray } from 'node:util/types';
import { eventQueryOf } from '../../domain/gate/feedback-event';
import {
  MAX_DIMENSIONS,
  MIN_DIMENSIONS,
  SKETCH_PATTERN,
  sketchOf,
  type Sketch,
} from '../../domain/questions/sketch';
import { checked, described, expected, invalid } from './parse';

/** The vector that your model gives for a query: an array or a typed array. Only its direction counts. */
export type Embedding = ArrayLike<number>;

function embeddingProblem(value: unknown): string | undefined {
  if (!Array.isArray(value) && !isTypedArray(value)) {
    const what = 'an array or a typed array of numbers';
    return value instanceof Promise
      ? `must be ${what}, but is a promise. Await it`
      : expected(what, value);
  }
  const numbers = value as ArrayLike<unknown>;
  if (Array.isArray(numbers[0]) || isTypedArray(numbers[0]))
    return "must be one vector, but is a list of them. Give the query's own";
  if (numbers.length < MIN_DIMENSIONS || numbers.length > MAX_DIMENSIONS)
    return `must have from ${MIN_DIMENSIONS} to ${MAX_DIMENSIONS} numbers, but has ${numbers.length}`;
  let isZero = true;
  for (let index = 0; index < numbers.length; index++) {
    const number = numbers[index];
    if (!Number.isFinite(number)) {
      const found = typeof number === 'bigint' ? 'a BigInt' : described(number);
      return `must have only finite numbers, but has ${found} at index ${index}`;
    }
    isZero &&= number === 0;
  }
  return isZero ? 'is all zeros, so it has no direction' : undefined;
}

export const embedding = checked<Embedding>(embeddingProblem).optional();

export const sketch = checked<Sketch>((value) =>
  typeof value === 'string' && SKETCH_PATTERN.test(value)
    ? undefined
    : expected('as an export gave it', value),
).optional();

/** Gives nothing for a query that is absent or blank. Only an imported row has a `sketch`. */
export function queryOf(
  input: { query?: string; embedding?: Embedding; sketch?: Sketch },
  path: readonly PropertyKey[] = [],
) {
  const { query, embedding, sketch } = input;
  if (query === undefined && (embedding ?? sketch) !== undefined)
    throw invalid(
      [...path, 'query'],
      'is missing: an embedding is stored with the text that it was made from',
    );
  return eventQueryOf(query, embedding ? sketchOf(embedding) : sketch);
}
