import { statSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { PolicyOptions } from 'foldgate';
import { mean } from 'simple-statistics';
import { printTable, times } from '../report';
import { clickCounts, nearestQueries, noFeedback, unbounded } from './baselines';
import { loadCollection } from './collection';
import { foldgate } from './gate-learner';
import { holdout } from './holdout';
import type { MakeLearner } from './learner';
import { closedLoop } from './loop';
import { deadTool, MADE_UP } from './made-up';
import { PICTURED, pictureOf, type Curves } from './picture';
import { reindex } from './reindex';
import { replay } from './replay';
import { worldsFor } from './suite';
import { warmStart, warmStartFromPages } from './warm-start';
import type { World } from './world';

/** Each is five days. */
const PERIODS = 12;

/** The first is what the others are compared with. */
const methodsUnder = (policy: PolicyOptions): Record<string, MakeLearner> => ({
  'no feedback': noFeedback,
  foldgate: foldgate({ policy }),
  'with targetIds': foldgate({ policy, staysCautious: true }),
  'unbounded learner': unbounded,
  'click counts': clickCounts,
  'nearest queries': nearestQueries,
});

interface Trial {
  readonly methods: readonly [name: string, MakeLearner][];
  readonly seeds: readonly number[];
}

// npm runs a script in the project's folder, and says here where the user was.
const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);

async function curvesOf(world: World, { methods, seeds }: Trial): Promise<Curves> {
  const curves = new Map<string, number[]>();
  for (const [name, learner] of methods) {
    if (learner === nearestQueries && !world.hasEmbeddings) continue;
    const runs: number[][] = [];
    for (const seed of seeds) runs.push(await world.run(learner, seed));
    const size = runs[0]!.length / PERIODS;
    const inPeriod = (period: number) =>
      runs
        .flatMap((run) => run.slice(period * size, (period + 1) * size))
        .filter((each) => each >= 0);
    curves.set(
      name,
      times(PERIODS, (period) => 100 * mean(inPeriod(period))),
    );
  }
  return curves;
}

function rowOf(name: string, curves: Curves, { methods }: Trial): string[] {
  const [base, ...learnt] = methods.map(([method]) => curves.get(method));
  const secondHalf = (curve: number[]) => mean(curve.slice(PERIODS / 2));
  const signed = (points: number) => `${points < 0 ? '' : '+'}${points.toFixed(1)}`;
  const gains = learnt.map((curve) => (curve ? signed(secondHalf(curve) - secondHalf(base!)) : ''));
  const early = learnt[0] ? signed(learnt[0][0]! - base![0]!) : '';
  return [name, secondHalf(base!).toFixed(1), ...gains, early];
}

async function measure(title: string, worlds: readonly World[], trial: Trial) {
  const results = new Map<string, Curves>();
  for (const world of worlds) {
    results.set(world.name, await curvesOf(world, trial));
    console.error(rowOf(world.name, results.get(world.name)!, trial).join(' | '));
  }
  const names = trial.methods.map(([name]) => name);
  await printTable(`${title}: the second half, in percent and in points gained`, [
    ['world', ...names, `${names[1]}, first twelfth`],
    ...Array.from(results, ([name, curves]) => rowOf(name, curves, trial)),
  ]);
  return results;
}

async function measureDeadTool({ methods }: Trial) {
  const [tried, most] = [methods.slice(1).filter(([, method]) => method !== nearestQueries), 500];
  const rows = [['uses before', ...tried.map(([name]) => name)]];
  for (const uses of [100, 2000]) {
    const counts = await Promise.all(tried.map(([, method]) => deadTool(method, uses, most)));
    rows.push([
      String(uses),
      ...counts.map((count) => (count < most ? `${count}` : `over ${most}`)),
    ]);
  }
  await printTable('A dead tool: requests until it gives way', rows);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seeds: { type: 'string', default: '301,302,303' },
      world: { type: 'string', multiple: true },
      method: { type: 'string', multiple: true },
      policy: { type: 'string', default: '{}' },
      picture: { type: 'string' },
      holdout: { type: 'boolean' },
      spoilt: { type: 'boolean', default: false },
      'warm-start': { type: 'boolean' },
      reindex: { type: 'boolean' },
    },
  });
  const seeds = values.seeds.split(',').map(Number);
  const all = Object.entries(methodsUnder(JSON.parse(values.policy)));
  const methods = all.filter(
    ([name], index) => index === 0 || (values.method?.includes(name) ?? true),
  );
  if (methods.length < 2)
    throw new Error(
      `--method is one of: ${all
        .slice(1)
        .map(([name]) => name)
        .join(', ')}.`,
    );
  const trial = { methods, seeds };
  if (positionals.length === 0) {
    await measure('Made-up worlds', MADE_UP, trial);
    await measureDeadTool(trial);
  }

  for (const path of positionals.map(fromUser)) {
    if (values['warm-start']) {
      await (statSync(path).isDirectory()
        ? warmStart(loadCollection(path), seeds)
        : warmStartFromPages(path));
      continue;
    }
    if (!statSync(path).isDirectory()) {
      // A replay draws nothing, so one seed is enough.
      await measure(basename(path), [replay(path)], { methods, seeds: [0] });
      continue;
    }
    const retrievers = loadCollection(path);
    if (values.reindex) {
      await reindex(closedLoop('BM25, scorer', retrievers), retrievers.get('BM25')!, seeds);
      continue;
    }
    const names = [
      ...(values.world ?? worldsFor([...retrievers.keys()])),
      ...(values.picture ? PICTURED : []),
    ];
    const worlds = [...new Set(names)].map((name) => closedLoop(name, retrievers));
    if (values.holdout) {
      for (const world of worlds) await holdout(world, seeds, values.spoilt);
      continue;
    }
    const results = await measure(basename(path), worlds, trial);
    if (!values.picture) continue;
    const [clean, flooded] = PICTURED.map((name) => results.get(name)!);
    writeFileSync(fromUser(values.picture), pictureOf(basename(path), clean!, flooded!));
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
