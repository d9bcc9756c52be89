import type { Random } from '../random';

/** The vector that the host sends for a question, when `part` of the run has passed. */
type Embedder = (vector: Int8Array, part: number, random: Random) => Int8Array;

const fromHalfway =
  (change: (vector: Int8Array, random: Random) => Int8Array): Embedder =>
  (vector, part, random) =>
    part < 0.5 ? vector : change(vector, random);

export const EMBEDDERS: Record<string, Embedder> = {
  embedding: (vector) => vector,
  // In some models all vectors point much the same way, and unrelated texts have a cosine of 0.8.
  'narrow embedding': (vector) => vector.map((value) => value / 2 + 40),
  'then a shorter model': fromHalfway((vector) => vector.slice(0, 256)),
  'then another model': fromHalfway((vector) => vector.toReversed()),
  'then random vectors': fromHalfway((vector, random) => vector.map(() => 254 * random() - 127)),
};
