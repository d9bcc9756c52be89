import { xoroshiro128plus } from 'pure-rand';

export type Random = () => number;

/** Uniform in [0, 1), the same for the same seed. */
export function seeded(seed: number): Random {
  const generator = xoroshiro128plus(seed);
  generator.unsafeJump!();
  return () => (generator.unsafeNext() >>> 0) / 2 ** 32;
}

/** Draws ranks from 0, rank k with a probability in proportion to 1 / (k + 1) ** exponent. */
export function zipf(count: number, exponent: number, random: Random): () => number {
  let total = 0;
  const cumulative = Float64Array.from(
    { length: count },
    (_, rank) => (total += (rank + 1) ** -exponent),
  );
  return () => {
    const drawn = random() * total;
    let [low, high] = [0, count - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (cumulative[middle]! < drawn) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}
