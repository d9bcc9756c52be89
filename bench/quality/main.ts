import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mean, sampleRankCorrelation } from 'simple-statistics';
import { printTable, times } from '../report';
import { METHODS } from './methods';
import { yearOfClicks } from './picture';
import { END, ITEMS, SCENARIOS, simulate, SPAMMED } from './scenarios';

const SEEDS = [1, 2, 3, 4, 5];

async function main(): Promise<void> {
  const methods = Object.entries(METHODS);
  const correlations = [['method'], ...methods.map(([name]) => [name])];
  const spamCounts = structuredClone(correlations);

  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    const scores = methods.map(() => ({
      correlations: [] as number[],
      spamCounts: [] as number[],
    }));
    for (const seed of SEEDS) {
      const { events, usefulness, spammed } = simulate(scenario, seed);
      for (const [index, [, method]] of methods.entries()) {
        const means = await method(events, times(ITEMS, String), END, usefulness);
        const top = times(ITEMS, Number)
          .sort((a, b) => means[b]! - means[a]!)
          .slice(0, SPAMMED);
        scores[index]!.correlations.push(sampleRankCorrelation(means, usefulness));
        scores[index]!.spamCounts.push(top.filter((item) => spammed.includes(item)).length);
      }
    }
    const addColumn = (table: string[][], cells: string[]) =>
      [name, ...cells].forEach((cell, row) => table[row]!.push(cell));
    addColumn(
      correlations,
      scores.map((score) => mean(score.correlations).toFixed(3)),
    );
    if (scenario.spam)
      addColumn(
        spamCounts,
        scores.map((score) => mean(score.spamCounts).toFixed(1)),
      );
  }

  await printTable('Rank correlation with true usefulness', correlations);
  await printTable('Spammed items in the top 20', spamCounts);
  writeFileSync(join(__dirname, '../../docs/year-of-clicks.svg'), await yearOfClicks());
}

void main();
