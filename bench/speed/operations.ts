import { createFoldGate, type FoldGate } from 'foldgate';
import { printTable, ratio, times, whole } from '../report';
import { besideWriter, CLI, DAY, runCommand, runNode, writeLog } from './command-line';
import { CALLERS, forCalls, interleaved, rate } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { PROFILE, targetOf, ZIPF } from './workloads';

const IMPORTED_PART = 0.5;
const NAMING_FLAGS = ['--requests', '--signal', '--worst', '--actor'];

/** Requests of three targets and two variants. Each makes two events, and a few also a vote. */
async function addRequests(gate: FoldGate, count: number, seed: number): Promise<void> {
  const next = ZIPF(seed);
  let number = 0;
  const request = async () => {
    const [own, targetIds] = [number++, times(3, () => next().targetId)];
    const requestId = `request-${own}`;
    await gate.serve({
      ...{ requestId, profileId: PROFILE, targetIds, query: `question number ${own}` },
      ...{ actorId: `person-${own % 50_000}`, variant: own % 10 ? 'learning' : 'control' },
      at: Date.now() - 2 * DAY,
    });
    await gate.used({ requestId, targetIds: targetIds.slice(1, 2) });
    if (own % 30 === 0)
      await gate.vote({ requestId, signal: 'correction', targetIds: targetIds.slice(0, 1) });
  };
  await rate(CALLERS, request, forCalls(count));
}

async function runAll(engine: Engine, events: number, settings: Settings) {
  await using place = await newPlace(engine, settings);
  await using copy = await newPlace(settings.engines.at(-1)!, settings);
  // The writer must outwait an erase, so that its wait can be measured.
  await using gate = await createFoldGate({ ...place.options, lockTimeoutMs: 60_000 });
  const { database, schema } = copy.options;
  const commands = [
    ['export', '--all-namespaces'],
    ['verify'],
    ['rebuild'],
    ['stats', '--namespace', 'default'],
    ['report'],
    ['export', '--all-namespaces', '--requests'],
    ['export', '--all-namespaces', '--signal', 'correction'],
    ['policy', '--set', `halfLifeMs=${30 * DAY}`],
    ['top', '--profile', PROFILE],
    ['top', '--profile', PROFILE, '--worst'],
    ['explain', '--profile', PROFILE, '--target', targetOf(0)],
    ['copy', '--to', database, ...(schema ? ['--to-schema', schema] : [])],
    ['erase', '--namespace', 'default', '--actor', 'person-1'],
    ['erase', '--namespace', 'default', '--target', targetOf(1)],
    ['prune', '--before', String(Date.now() - DAY)],
  ];
  const run = async (...args: string[]) => ({
    name: args.filter((arg, index) => index === 0 || NAMING_FLAGS.includes(arg)).join(' '),
    ...(await besideWriter(gate, runCommand(place, ...args))),
  });
  const results = [await run('import', writeLog(place, events * IMPORTED_PART, settings.seed))];
  await addRequests(gate, (events * (1 - IMPORTED_PART)) / 2, settings.seed);
  for (const args of commands) results.push(await run(...args));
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
    'the same, and a first `show`': [
      '-e',
      "require('foldgate').createFoldGate({ database: ':memory:' }).then((gate) => gate.show(['a', 'b'], { profileId: 'p', query: 'how', id: String }))",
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
