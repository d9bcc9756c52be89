import { setTimeout as sleep } from 'node:timers/promises';
import { createFoldGate, type FoldGate } from 'foldgate';
import { printTable, ratio, whole } from '../report';
import { CLI, DAY, runCommand, runNode, writeLog } from './command-line';
import { elapsedMs, interleaved } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { PROFILE, targetOf } from './workloads';

/** Runs a job while another process writes every 10 ms, and gives that writer's longest wait. */
async function besideWriter<T>(gate: FoldGate, job: Promise<T>): Promise<T & { waitMs: number }> {
  let [isRunning, waitMs] = [true, 0];
  const done = job.finally(() => (isRunning = false));
  while (isRunning) {
    waitMs = Math.max(
      waitMs,
      await elapsedMs(() =>
        gate.record({ profileId: PROFILE, targetId: targetOf(0), signal: 'implicit_positive' }),
      ),
    );
    await sleep(10);
  }
  return { ...(await done), waitMs };
}

async function runAll(engine: Engine, events: number, settings: Settings) {
  await using place = await newPlace(engine, settings);
  await using copy = await newPlace(settings.engines.at(-1)!, settings);
  await using gate = await createFoldGate(place.options);
  const { database, schema } = copy.options;
  const commands = [
    ['import', writeLog(place, events, settings.seed)],
    ['export', '--all-namespaces'],
    ['verify'],
    ['rebuild'],
    ['stats'],
    ['top', '--profile', PROFILE],
    ['explain', '--profile', PROFILE, '--target', targetOf(0)],
    ['copy', '--to', database, ...(schema ? ['--to-schema', schema] : [])],
    ['erase', '--namespace', 'default', '--target', targetOf(1)],
    ['prune', '--before', String(Date.now() - DAY)],
  ];
  const results = [];
  for (const args of commands)
    results.push({ name: args[0]!, ...(await besideWriter(gate, runCommand(place, ...args))) });
  return results;
}

export async function commands(settings: Settings): Promise<void> {
  for (const engine of settings.engines) {
    const [small, large] = [
      await runAll(engine, 100_000, settings),
      await runAll(engine, 1_000_000, settings),
    ];
    await printTable(`Commands on ${engine}, beside a live writer`, [
      [
        'command',
        '100,000 events, s',
        '1,000,000 events, s',
        'ratio',
        'peak MB',
        "writer's longest wait, ms",
      ],
      ...large.map(({ name, ms, megabytes, waitMs }, index) => {
        const smallMs = small[index]!.ms;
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

export async function startUp({ isQuick }: Settings): Promise<void> {
  const starts = {
    'Node alone': ['-e', '0'],
    '`foldgate --help`': [CLI, '--help'],
    "`require('foldgate')`": ['-e', "require('foldgate')"],
    'require, create and migrate': [
      '-e',
      "require('foldgate').createFoldGate({ database: ':memory:' })",
    ],
  };
  const medians = await interleaved(
    isQuick ? 3 : 9,
    Object.values(starts).map((args) => async () => (await runNode(args)).ms),
  );
  await printTable('Start-up', [
    ['process', 'ms'],
    ...Object.keys(starts).map((name, index) => [name, whole(medians[index]!)]),
  ]);
}
