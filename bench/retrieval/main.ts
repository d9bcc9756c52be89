import { writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { mean } from 'simple-statistics';
import { lineChart, type Line } from '../chart';
import { printTable, times } from '../report';
import { loadCollection } from './collection';
import { holdout } from './holdout';
import { foldgate, noFeedback, unbounded, type MakeLearner } from './learners';
import { closedLoop, DAYS, REQUESTS, type World } from './loop';

const USAGE =
  'Usage: npm run bench:retrieval -- DIR [--seeds 201,202,203] [--picture accuracy.svg]';
const PERIODS = 12;

const LEARNERS: Record<string, MakeLearner> = {
  'no feedback': noFeedback,
  foldgate: foldgate(),
  'unbounded learner': unbounded({ dropsRepeats: false }),
  'learner without repeats': unbounded({ dropsRepeats: true }),
};

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seeds: { type: 'string', default: '201,202,203' },
      picture: { type: 'string', default: 'accuracy.svg' },
    },
  });
  if (positionals.length !== 1) throw new Error(USAGE);
  // npm runs a script in the project's folder, and says here where the user was.
  const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);
  const [folder, seeds] = [fromUser(positionals[0]!), values.seeds.split(',').map(Number)];

  /** The percentage of right first results in each period, as the mean over the seeds. */
  async function accuracy(world: World, learner: MakeLearner): Promise<number[]> {
    const runs: boolean[][] = [];
    for (const seed of seeds) runs.push(await closedLoop(world, learner, seed));
    const size = REQUESTS / PERIODS;
    return times(
      PERIODS,
      (period) =>
        100 *
        mean(runs.flatMap((run) => run.slice(period * size, (period + 1) * size).map(Number))),
    );
  }

  const rows = [
    [
      'retriever, reactions',
      ...Object.keys(LEARNERS),
      'foldgate, first 5 days',
      'foldgate, no query',
      'foldgate, every serve graded',
    ],
  ];
  const curves = new Map<string, number[][]>();
  for (const [retriever, questions] of loadCollection(folder)) {
    const bots = retriever === 'BM25' ? [undefined, { id: 'bot' }, { id: undefined }] : [undefined];
    for (const bot of bots) {
      for (const reactor of ['scorer', 'clicks'] as const) {
        const world = { questions, reactor, bot };
        const name = `${retriever}, ${reactor}${bot ? `, bot with ${bot.id ? 'an' : 'no'} id` : ''}`;
        const results: number[][] = [];
        for (const learner of Object.values(LEARNERS)) results.push(await accuracy(world, learner));
        curves.set(name, results);
        if (retriever === 'BM25' && !bot) await holdout(world, seeds[0]!);

        const [base, own] = results as [number[], number[]];
        const secondHalf = (curve: number[]) => mean(curve.slice(PERIODS / 2));
        const signed = (points: number) => `${points < 0 ? '' : '+'}${points.toFixed(1)}`;
        const gain = (curve: number[]) => signed(secondHalf(curve) - secondHalf(base));
        rows.push([
          name,
          secondHalf(base).toFixed(1),
          ...results.slice(1).map(gain),
          signed(own[0]! - base[0]!),
          bot ? '' : gain(await accuracy(world, foldgate({ hasQueries: false }))),
          bot || reactor === 'clicks'
            ? ''
            : gain(await accuracy(world, foldgate({ grades: true }))),
        ]);
        console.error(`done: ${name}`);
      }
    }
  }
  await printTable(`${basename(folder)}: right first results in percent, and points gained`, rows);
  writeFileSync(fromUser(values.picture), pictureOf(basename(folder), curves));
}

function pictureOf(collection: string, curves: ReadonlyMap<string, number[][]>): string {
  const [clean, flooded] = [
    curves.get('BM25, scorer')!,
    curves.get('BM25, scorer, bot with no id')!,
  ];
  const line = (label: string, colour: string, curve: number[], isDashed = false): Line => ({
    label: `${label}: ${curve.at(-1)!.toFixed(0)}%`,
    colour,
    isDashed,
    points: curve.map((value, period) => [((period + 0.5) * DAYS) / PERIODS, value]),
  });
  return lineChart({
    title: `Right first results on ${collection}, with BM25 and simulated reactions`,
    days: [0, 15, 30, 45, DAYS],
    levels: [0, 25, 50, 75, 100],
    unit: '%',
    lines: [
      line('no feedback', '#666', clean[0]!),
      line('foldgate', '#1f6fb2', clean[1]!),
      line('foldgate, with a bot', '#1f6fb2', flooded[1]!, true),
      line('unbounded learner', '#c0392b', clean[2]!),
      line('unbounded learner, with a bot', '#c0392b', flooded[2]!, true),
    ],
  });
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
