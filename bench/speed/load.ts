import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { createFoldGate } from 'foldgate';
import { sum } from 'simple-statistics';
import { printTable, times, whole } from '../report';
import type { Load, Stage } from './load-worker';
import { forCalls, rate } from './measure';
import { newPlace, type Place, type Settings } from './places';
import { searches, traffic } from './searches';
import { WORKLOADS } from './workloads';

async function underLoad(
  { options }: Place,
  processes: number,
  stages: Load['stages'],
  seed: number,
  isLoop = false,
): Promise<Stage[][]> {
  const workers = times(processes, () => fork(join(__dirname, 'load-worker.ts')));
  const exits = Promise.all(workers.map((worker) => once(worker, 'exit')));
  const nextMessages = () =>
    Promise.all(workers.map(async (worker) => (await once(worker, 'message'))[0] as Stage[]));
  await nextMessages();
  workers.forEach((worker, index) =>
    worker.send({ options, stages, seed: seed + index, isLoop } satisfies Load),
  );
  const results = await Promise.race([
    nextMessages(),
    exits.then(() => Promise.reject(new Error('A worker failed.'))),
  ]);
  await exits;
  return results;
}

export async function eventLoop(settings: Settings): Promise<void> {
  const rows = [['', 'calls per second', 'slowest process', 'p99 delay, ms', 'worst delay, ms']];
  for (const engine of settings.isQuick ? (['sqlite'] as const) : settings.engines) {
    for (const [name, processes, isLoop] of [
      ['record, 1 process', 1, false],
      ['record, 8 processes', 8, false],
      ['the loop, 1 process', 1, true],
    ] as const) {
      await using place = await newPlace(engine, settings);
      const stages = [{ ms: 1000 }, { ms: settings.isQuick ? 2000 : 8000 }];
      const warm = (await underLoad(place, processes, stages, settings.seed, isLoop)).map(
        (results) => results[1]!,
      );
      const worst = (field: keyof Stage) =>
        Math.max(...warm.map((stage) => stage[field])).toFixed(1);
      const rates = warm.map((stage) => stage.rate);
      rows.push([
        `${engine}, ${name}`,
        whole(sum(rates)),
        whole(Math.min(...rates)),
        worst('p99Ms'),
        worst('maxMs'),
      ]);
    }
  }
  await printTable('Event loop under full load', rows);
}

/** Each figure is of the 100,000 events around its mark, so none includes warming up. */
export async function growth(settings: Settings): Promise<void> {
  const marks = [200_000, 2_000_000, 5_000_000];
  const stages = marks.flatMap((mark, index) => [
    { events: mark - (marks[index - 1] ?? 50_000) - 100_000 },
    { events: 100_000 },
  ]);
  await using place = await newPlace('sqlite', settings);
  const measured = (await underLoad(place, 1, stages, settings.seed))[0]!.filter(
    (_, index) => index % 2,
  );
  await printTable('A growing SQLite database', [
    ['events stored', 'writes per second', 'of the first', 'resident MB'],
    ...measured.map(({ rate, megabytes }, index) => [
      whole(marks[index]!),
      whole(rate),
      `${whole((100 * rate) / measured[0]!.rate)}%`,
      whole(megabytes),
    ]),
  ]);
}

export async function storage(settings: Settings): Promise<void> {
  const events = settings.isQuick ? 50_000 : 500_000;
  const rows = [[`${whole(events)} events`, ...settings.engines]];
  for (const name of settings.isQuick ? ['Zipf'] : ['Zipf', 'Zipf, time-ordered ids']) {
    const row = [name];
    for (const engine of settings.engines) {
      await using place = await newPlace(engine, settings);
      const [gate, next] = [await createFoldGate(place.options), WORKLOADS[name]!(settings.seed)];
      for (let done = 0; done < events; done += 1000) await gate.recordMany(times(1000, next));
      await gate.close();
      row.push(whole((await bytesIn(place)) / events));
    }
    rows.push(row);
  }
  await printTable('Bytes per event, with keys and indexes', rows);

  const row = ['five targets and a click'];
  for (const engine of settings.engines) {
    await using place = await newPlace(engine, settings);
    const gate = await createFoldGate(place.options);
    await rate(64, searches(gate, traffic(settings.seed)), forCalls(events / 10));
    await gate.close();
    row.push(whole((await bytesIn(place)) / (events / 10)));
  }
  await printTable('Bytes per request', [
    [`${whole(events / 10)} requests`, ...settings.engines],
    row,
  ]);
}

async function bytesIn({ options, pool }: Place): Promise<number> {
  if (!options.schema) return statSync(options.database).size;
  const query =
    "select sum(pg_total_relation_size(oid)) from pg_class where relkind = 'r' and relnamespace = $1::regnamespace";
  return Number((await pool.query(query, [options.schema])).rows[0].sum);
}
