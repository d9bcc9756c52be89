import { statSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { mean } from 'simple-statistics';
import { printTable, times } from '../report';
import { ATTACKS } from './attacks';
import { clickCounts, noFeedback, unbounded } from './baselines';
import { loadCollection } from './collection';
import { foldgate } from './gate-learner';
import { holdout } from './holdout';
import type { MakeLearner } from './learner';
import { closedLoop } from './loop';
import { MADE_UP } from './made-up';
import { PICTURED, pictureOf, type Curves } from './picture';
import { reindex } from './reindex';
import { replay } from './replay';
import type { World } from './world';

/** Each is five days. */
const PERIODS = 12;

const LEARNERS: Record<string, MakeLearner> = {
  'no feedback': noFeedback,
  foldgate: foldgate(),
  'with `targetIds`': foldgate({ staysCautious: true }),
  'unbounded learner': unbounded,
  'click counts': clickCounts,
};

/** Beside these, each retriever runs with a scorer and with clicks. */
const HARD_WORLDS = [
  'strong, noisy',
  'BM25, blind',
  'fused, noisy',
  'fused, clicks, no query',
  'BM25, scorer, prompt',
  'repeats, fused, blind',
  'repeats, scorer',
  'repeats, scorer, thumbs',
  'repeats, no uses, thumbs',
  'repeats, scorer, liar',
  PICTURED[1],
  ...Object.keys(ATTACKS).map((attack) => `fused, scorer, ${attack}`),
];

// npm runs a script in the project's folder, and says here where the user was.
const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);

async function curvesOf(world: World, seeds: readonly number[]): Promise<Curves> {
  const curves = new Map<string, number[]>();
  for (const [name, learner] of Object.entries(LEARNERS)) {
    const runs: number[][] = [];
    for (const seed of seeds) runs.push(await world.run(learner, seed));
    const size = runs[0]!.length / PERIODS;
    const inPeriod = (period: number) =>
      runs.flatMap((run) => run.slice(period * size, (period + 1) * size));
    curves.set(
      name,
      times(PERIODS, (period) => 100 * mean(inPeriod(period))),
    );
  }
  return curves;
}

function rowOf(name: string, curves: Curves): string[] {
  const [base, ...learnt] = [...curves.values()] as [number[], ...number[][]];
  const secondHalf = (curve: number[]) => mean(curve.slice(PERIODS / 2));
  const signed = (points: number) => `${points < 0 ? '' : '+'}${points.toFixed(1)}`;
  const gains = learnt.map((curve) => signed(secondHalf(curve) - secondHalf(base)));
  return [name, secondHalf(base).toFixed(1), ...gains, signed(learnt[0]![0]! - base[0]!)];
}

async function measure(title: string, worlds: readonly World[], seeds: readonly number[]) {
  const results = new Map<string, Curves>();
  for (const world of worlds) {
    results.set(world.name, await curvesOf(world, seeds));
    console.error(rowOf(world.name, results.get(world.name)!).join(' | '));
  }
  await printTable(`${title}: the second half, in percent and in points gained`, [
    ['world', ...Object.keys(LEARNERS), 'foldgate, first twelfth'],
    ...Array.from(results, ([name, curves]) => rowOf(name, curves)),
  ]);
  return results;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seeds: { type: 'string', default: '301,302,303' },
      world: { type: 'string', multiple: true },
      picture: { type: 'string' },
      holdout: { type: 'boolean' },
      reindex: { type: 'boolean' },
    },
  });
  const seeds = values.seeds.split(',').map(Number);
  if (positionals.length === 0) await measure('Made-up worlds', MADE_UP, seeds);

  for (const path of positionals.map(fromUser)) {
    if (!statSync(path).isDirectory()) {
      // A replay draws nothing, so one seed is enough.
      await measure(basename(path), [replay(path)], [0]);
      continue;
    }
    const retrievers = loadCollection(path);
    const plain = [...retrievers.keys()].flatMap((name) => [`${name}, scorer`, `${name}, clicks`]);
    if (values.reindex) {
      await reindex(closedLoop(plain[0]!, retrievers), retrievers.get('BM25')!, seeds);
      continue;
    }
    const names = [
      ...(values.world ?? [...plain, ...HARD_WORLDS]),
      ...(values.picture ? PICTURED : []),
    ];
    const worlds = [...new Set(names)].map((name) => closedLoop(name, retrievers));
    const results = await measure(basename(path), worlds, seeds);
    if (values.holdout) await holdout(worlds[0]!, seeds[0]!);
    if (!values.picture) continue;
    const [clean, flooded] = PICTURED.map((name) => results.get(name)!);
    writeFileSync(fromUser(values.picture), pictureOf(basename(path), clean!, flooded!));
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
