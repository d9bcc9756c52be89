import { median } from 'simple-statistics';
import { times } from '../report';

export const CALLERS = 256;

/** Calls per second, with `callers` that each await one call after another until `isDone`. */
export async function rate(
  callers: number,
  call: () => Promise<unknown>,
  isDone: (calls: number, elapsedMs: number) => boolean,
): Promise<number> {
  const startMs = performance.now();
  let calls = 0;
  await Promise.all(
    times(callers, async () => {
      while (!isDone(calls, performance.now() - startMs)) {
        calls += 1;
        await call();
      }
    }),
  );
  return (1000 * calls) / (performance.now() - startMs);
}

export const forMs = (ms: number) => (_: number, elapsedMs: number) => elapsedMs >= ms;
export const forCalls = (count: number) => (calls: number) => calls >= count;

export async function elapsedMs(work: () => unknown): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

const USUAL_PART_OF_BEST = 0.85;

/**
 * Each measure's median over rounds in which all take turns, after one round of warming up. A round
 * in which the measure at `peer` fell well below its best is left out, since it would flatter us.
 */
export async function interleaved(
  rounds: number,
  measures: (() => Promise<number>)[],
  peer?: number,
): Promise<number[]> {
  const results = measures.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of measures.entries()) results[index]!.push(await measure());
  }
  const rates = peer === undefined ? [] : results[peer]!;
  const leastRate = USUAL_PART_OF_BEST * Math.max(...rates.slice(1));
  const counts = (round: number) => round > 0 && (rates[round] ?? leastRate) >= leastRate;
  return results.map((values) => median(values.filter((_, round) => counts(round))));
}
