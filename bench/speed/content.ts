import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFoldGate, type FoldGate } from 'foldgate';
import { seeded, zipf } from '../random';
import { printTable, ratio, times, whole } from '../report';
import { besideWriter, runCommand } from './command-line';
import { CALLERS, forCalls, rate } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { PROFILE, targetOf, ZIPF } from './workloads';

const REQUESTS_PER_MOVE = 100;

/** Half of the requests have a question of their own. Each has a click, and a few a vote. */
async function addRequests(gate: FoldGate, count: number, seed: number): Promise<void> {
  const [next, common] = [ZIPF(seed), zipf(10_000, 1, seeded(seed))];
  let number = 0;
  const request = async () => {
    const own = number++;
    const { requestId, ranked, error } = await gate.show(
      times(2, () => next().targetId),
      {
        profileId: PROFILE,
        actorId: `person-${own % 50_000}`,
        query: `question number ${own % 2 ? own : -common()}`,
        id: String,
        timeoutMs: 60_000,
      },
    );
    if (error) throw error;
    await gate.used({ requestId, targetIds: [ranked[0]!.targetId] });
    if (own % 30 === 0) await gate.vote({ requestId, signal: 'explicit_negative' });
  };
  await rate(CALLERS, request, forCalls(count));
}

/** The time of a new gate's first `show`, which has to fit the profile's trust. */
async function firstShowMs(options: Parameters<typeof createFoldGate>[0]): Promise<number> {
  await using gate = await createFoldGate(options);
  const startMs = performance.now();
  await gate.show(times(20, targetOf), {
    profileId: PROFILE,
    query: 'question number 1',
    id: String,
  });
  return performance.now() - startMs;
}

async function runAll(engine: Engine, requests: number, settings: Settings) {
  await using place = await newPlace(engine, settings);
  await using gate = await createFoldGate(place.options);
  await addRequests(gate, requests, settings.seed);
  const firstShows: number[] = [];
  for (let round = 0; round < 5; round++) firstShows.push(await firstShowMs(place.options));

  const file = join(place.folder, 'moves.csv');
  const moves = times(requests / REQUESTS_PER_MOVE, (index) => `${targetOf(index)},new-${index}`);
  writeFileSync(file, ['from,to', ...moves].join('\n'));
  const results = [];
  for (const args of [['questions'], ['move', file], ['reset', '--target', 'new-0']])
    results.push({ name: args[0]!, ...(await besideWriter(gate, runCommand(place, ...args))) });
  return { results, firstShowMs: firstShows.sort((a, b) => a - b)[2]! };
}

/** The commands for changing content, and a first `show`, as the number of requests grows. */
export async function content(settings: Settings): Promise<void> {
  for (const engine of settings.engines) {
    const sizes = [10_000, 100_000, 1_000_000];
    const runs: Awaited<ReturnType<typeof runAll>>[] = [];
    for (const requests of sizes) runs.push(await runAll(engine, requests, settings));
    await printTable(`A new gate's first show on ${engine}, ms`, [
      sizes.map((size) => `${whole(size)} requests`),
      runs.map(({ firstShowMs }) => whole(firstShowMs)),
    ]);
    await printTable(`Content on ${engine}, beside a live writer`, [
      [
        'command',
        '100,000 requests, s',
        '1,000,000 requests, s',
        'ratio',
        'peak MB',
        "writer's longest wait, ms",
      ],
      ...runs[2]!.results.map(({ name, ms, megabytes, waitMs }, index) => {
        const smallMs = runs[1]!.results[index]!.ms;
        return [
          name,
          (smallMs / 1000).toFixed(2),
          (ms / 1000).toFixed(2),
          ratio(ms, smallMs),
          whole(megabytes),
          whole(waitMs),
        ];
      }),
    ]);
  }
}
