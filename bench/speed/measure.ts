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

/** Each measure's median over rounds in which all take turns, after one round of warming up. */
export async function interleaved(
  rounds: number,
  measures: (() => Promise<number>)[],
): Promise<number[]> {
  const results = measures.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of measures.entries()) results[index]!.push(await measure());
  }
  return results.map((values) => median(values.slice(1)));
}
