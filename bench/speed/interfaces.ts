import Sqlite from 'better-sqlite3';
import { createFoldGate, type FoldGate } from 'foldgate';
import { printTable, ratio, times, whole } from '../report';
import { runCommand, writeLog } from './command-line';
import { CALLERS, forCalls, forMs, interleaved, rate } from './measure';
import { newPlace, type Engine, type Place, type Settings } from './places';
import { PROFILE, targetOf, ZIPF } from './workloads';

const PASS_SIZE = 200;

/** Grades and imports against `record`, each on a new database and the same number of events. */
export async function otherWrites(settings: Settings): Promise<void> {
  const [rounds, events] = settings.isQuick ? [1, 50_000] : [3, 300_000];
  const fresh =
    (engine: Engine, measure: (gate: FoldGate, place: Place) => Promise<number>) => async () => {
      await using place = await newPlace(engine, settings);
      await using gate = await createFoldGate(place.options);
      return await measure(gate, place);
    };

  const rows = [
    [
      `${whole(events)} events`,
      `record, ${CALLERS} callers`,
      `grade, calls of ${PASS_SIZE}`,
      'to record',
      'CLI import',
      'to record',
    ],
  ];
  for (const engine of settings.isQuick ? (['sqlite'] as const) : settings.engines) {
    const next = ZIPF(settings.seed);
    const [record, grade, imported] = await interleaved(rounds, [
      fresh(engine, (gate) => rate(CALLERS, () => gate.record(next()), forCalls(events))),
      fresh(engine, async (gate) => {
        const serve = () =>
          gate.serve({ profileId: PROFILE, targetIds: times(PASS_SIZE, () => next().targetId) });
        const passes: Parameters<FoldGate['grade']>[0][] = [];
        while (passes.length * PASS_SIZE < events) {
          passes.push({
            scorerRunId: 'run',
            grades: (await serve()).map(({ serveLedgerId }) => ({ serveLedgerId, grade: 'used' })),
          });
        }
        return (
          PASS_SIZE *
          (await rate(
            1,
            () => gate.grade(passes.shift()!),
            () => passes.length === 0,
          ))
        );
      }),
      fresh(
        engine,
        async (_, place) =>
          (1000 * events) /
          (await runCommand(place, 'import', writeLog(place, events, settings.seed))).ms,
      ),
    ]);
    rows.push([
      engine,
      whole(record!),
      whole(grade!),
      ratio(grade!, record!),
      whole(imported!),
      ratio(imported!, record!),
    ]);
  }
  await printTable('Events per second through other interfaces', rows);
}

export async function ranking(settings: Settings): Promise<void> {
  const keys = 20_000;
  const rows = [['100 candidates', 'rank, µs', 'raw read, µs', 'ratio']];
  for (const engine of settings.engines) {
    await using place = await newPlace(engine, settings);
    await using gate = await createFoldGate(place.options);
    for (let first = 0; first < keys; first += 10_000) {
      await gate.recordMany(
        times(10_000, (index) => ({
          profileId: PROFILE,
          targetId: targetOf(first + index),
          signal: 'implicit_positive',
        })),
      );
    }
    // Without statistics, PostgreSQL answers the raw read with a far slower plan.
    if (engine === 'postgres') await place.pool.query('analyze foldgate_keys');
    let turn = 0;
    const lists = times(199, (list) =>
      times(100, (index) => ({
        id: targetOf((list * 101 + index * 197) % keys),
        score: 1 / (index + 1),
      })),
    );
    const candidates = () => lists[turn++ % lists.length]!;

    const select =
      'select * from foldgate_keys where namespace = $1 and profile_id = $2 and target_id';
    const sqlite = engine === 'sqlite' ? new Sqlite(place.options.database) : undefined;
    const statement = sqlite
      ?.prepare(`${select.replace(/\$\d/g, '?')} in (${times(100, () => '?').join()})`)
      .raw();
    const raw = async () => {
      const ids = candidates().map(({ id }) => id);
      if (statement) return statement.all('default', PROFILE, ids);
      return place.pool.query({
        name: 'raw',
        text: `${select} = any($3)`,
        values: ['default', PROFILE, ids],
        rowMode: 'array',
      });
    };
    const rank = () =>
      gate.rank(candidates(), {
        profileId: PROFILE,
        id: ({ id }) => id,
        score: ({ score }) => score,
      });

    const roundMs = settings.isQuick ? 80 : 600;
    const [ranks, reads] = await interleaved(
      5,
      [rank, raw].map((call) => () => rate(1, call, forMs(roundMs))),
    );
    rows.push([engine, whole(1e6 / ranks!), whole(1e6 / reads!), ratio(reads!, ranks!)]);
    sqlite?.close();
  }
  await printTable('Ranking', rows);
}
