import { randomUUID } from 'node:crypto';
import { createFoldGate, DEFAULT_POLICY } from 'foldgate';
import { printTable, ratio, times, whole } from '../report';
import { DAY } from './command-line';
import { handWritten, type Row } from './hand-written';
import { forMs, interleaved, rate } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { LOOP_CALLERS, searches, SHOWN, traffic } from './searches';
import { PROFILE } from './workloads';

const HISTORY_MS = 60 * DAY;
const EVENTS_PER_CALL = 1000;

/** Loops per second for foldgate and for the hand-written table, which hold the same events. */
async function contest(engine: Engine, events: number, callers: number[], settings: Settings) {
  await using ownPlace = await newPlace(engine, settings);
  await using tablePlace = await newPlace(engine, settings);
  await using gate = await createFoldGate(ownPlace.options);
  using table = await handWritten(tablePlace);

  const [next, startMs] = [traffic(settings.seed), Date.now() - HISTORY_MS];
  for (let done = 0; done < events; done += EVENTS_PER_CALL) {
    const batch = times(EVENTS_PER_CALL, (index) => ({
      ...{
        profileId: PROFILE,
        targetId: next.target(),
        actorId: next.actor(),
        query: next.query(),
      },
      signal: next.isUse() ? ('implicit_positive' as const) : ('implicit_negative' as const),
      at: startMs + Math.floor((HISTORY_MS * (done + index)) / events),
    }));
    await gate.recordMany(batch);
    await table.insert(
      batch.map(({ targetId, actorId, signal, at }): Row => {
        const sign = signal === 'implicit_positive' ? 1 : -1;
        return [targetId, randomUUID(), actorId, sign * DEFAULT_POLICY.implicitWeight, at];
      }),
    );
  }
  await table.settle();
  if (engine === 'postgres')
    await ownPlace.pool.query('vacuum analyze foldgate_events, foldgate_keys');

  async function withTable() {
    const [requestId, actorId] = [randomUUID(), next.actor()];
    const shown = (await table.rank(next.candidates())).slice(0, SHOWN);
    await table.serve(requestId, actorId, shown);
    await table.used(requestId, actorId, shown, next.clickedPlace());
  }
  const results = [];
  for (const count of callers) {
    const rounds = [searches(gate, next), withTable].map(
      (loop) => () => rate(count, loop, forMs(2000)),
    );
    results.push([count, ...(await interleaved(5, rounds, 1))]);
  }
  return results;
}

export async function wholeLoop(settings: Settings): Promise<void> {
  const rows = [['', 'foldgate', 'hand-written', 'ratio']];
  for (const engine of settings.engines) {
    // The rounds add events, so each young database has only one number of callers.
    for (const [events, callers] of [
      [10_000, [LOOP_CALLERS]],
      [10_000, [1]],
      [1_000_000, [LOOP_CALLERS, 1]],
    ] as [number, number[]][]) {
      for (const [count, own, table] of await contest(engine, events, callers, settings)) {
        const name = `${engine}, ${whole(events)} events stored, ${count} at a time`;
        rows.push([name, whole(own!), whole(table!), ratio(own!, table!)]);
      }
    }
  }
  await printTable('Whole loops per second', rows);
}
