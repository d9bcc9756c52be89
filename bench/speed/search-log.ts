import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFoldGate } from 'foldgate';
import { printTable, times, whole } from '../report';
import { besideWriter, DAY, runCommand } from './command-line';
import { newPlace, type Place, type Settings } from './places';
import { SHOWN, traffic } from './searches';
import { PROFILE } from './workloads';

/** Searches of the last 300 days, in no order. Half of them have a click. */
function writeSearches({ folder }: Place, rows: number, seed: number): string {
  const [path, next, endMs] = [join(folder, 'searches.tsv'), traffic(seed), Date.now() - DAY];
  appendFileSync(path, 'at\tactorId\tquery\tshown\tused\n');
  for (let done = 0; done < rows; done += 10_000) {
    const lines = times(10_000, (index) => {
      const at = new Date(endMs - (((done + index) * 0.618033988749) % 1) * 300 * DAY);
      const shown = next.candidates().slice(0, SHOWN);
      const used = next.isUse() ? shown[next.clickedPlace()] : '';
      const cells = [at.toISOString(), next.actor(), next.query(), JSON.stringify(shown), used];
      return `${cells.join('\t')}\n`;
    });
    appendFileSync(path, lines.join(''));
  }
  return path;
}

export async function searchLog(settings: Settings): Promise<void> {
  const rows = [['', 's', 'peak MB', "writer's longest wait, ms", 'again, s', 'peak MB']];
  for (const engine of settings.engines) {
    for (const size of [100_000, 1_000_000]) {
      await using place = await newPlace(engine, settings);
      await using gate = await createFoldGate(place.options);
      const file = writeSearches(place, size, settings.seed);
      const run = () => runCommand(place, 'import', file, '--requests', '--profile', PROFILE);
      const [first, again] = [await besideWriter(gate, run()), await run()];
      const figures = [
        first.ms / 1000,
        first.megabytes,
        first.waitMs,
        again.ms / 1000,
        again.megabytes,
      ];
      rows.push([`${engine}, ${whole(size)} requests`, ...figures.map((each) => whole(each))]);
    }
  }
  await printTable('`import --requests`, beside a live writer', rows);
}
