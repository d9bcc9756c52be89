import { createFoldGate, type FoldGate } from 'foldgate';
import { printTable, ratio, times } from '../report';
import { elapsedMs, interleaved } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { PROFILE, targetOf } from './workloads';

const HOT = { profileId: PROFILE, targetId: 'hot' };
const CLICK = { ...HOT, signal: 'implicit_positive' } as const;

/** At scale 1, a list has 1,000 items and the hot key has 100,000 events. */
async function timeAll(
  engine: Engine,
  scale: number,
  settings: Settings,
): Promise<Map<string, number>> {
  await using place = await newPlace(engine, settings);
  await using gate: FoldGate = await createFoldGate(place.options);
  await gate.record({ ...HOT, targetId: 'cold', signal: 'correction', actorId: 'first' });
  for (let page = 0; page < 10 * scale; page++) await gate.recordMany(times(10_000, () => CLICK));

  const targetIds = times(1000 * scale, targetOf);
  const profile = { profileId: 'lists' };
  const clicks = targetIds.map((targetId) => ({ ...CLICK, ...profile, targetId }));
  const grades = (await gate.serve({ ...profile, targetIds })).map(({ serveLedgerId }) => ({
    serveLedgerId,
    grade: 'used' as const,
  }));
  const unattributed = await gate.serve({ targetIds });
  const [requestId, query] = ['long', 'a query'];
  await gate.serve({ ...profile, requestId, query, targetIds });
  await Promise.all(
    targetIds.map(() => gate.serve({ namespace: 'asked', query, targetIds: ['a', 'b'] })),
  );
  for (const targetId of targetIds) await gate.pin({ profileId: 'edited', targetId, query });
  let run = 0;

  const calls: Record<string, () => Promise<unknown>> = {
    'recordMany, list': () => gate.recordMany(clicks),
    'serve, list': () => gate.serve({ ...profile, targetIds, query }),
    'used, list': () => gate.used({ requestId, targetIds, scorerRunId: `run-${run++}` }),
    'vote, list': () => gate.vote({ requestId, signal: 'correction', actorId: `voter-${run++}` }),
    'ungradedRequests, list': () =>
      gate.ungradedRequests({ namespace: 'asked', limit: targetIds.length }),
    'ungraded, list': () => gate.ungraded({ limit: targetIds.length }),
    'grade, list': () => gate.grade({ scorerRunId: `run-${run++}`, grades }),
    'posteriors, list': () => gate.posteriors({ ...profile, targetIds }),
    'rank, list': () => gate.rank(targetIds, { ...profile, id: String }),
    'rank with explore, list': () =>
      gate.rank(targetIds, { ...profile, id: String, explore: { seed: 1 } }),
    'rank with a query, list': () => gate.rank(targetIds, { ...profile, id: String, query }),
    'show, list': () => gate.show(targetIds, { ...profile, id: String, query, timeoutMs: 60_000 }),
    'explain among, list': () =>
      gate.explain({ ...profile, targetId: targetIds[0]! }, { query, among: targetIds }),
    'explainRequest, list': () => gate.explainRequest({ requestId, limit: 1 }),
    'pins, list': () => gate.pins(),
    'pin, beside a list': () => gate.pin({ ...HOT, query: `new ${run++}` }),
    'top, list': () => gate.top(profile),
    attribute: () =>
      gate.attribute({ ...profile, serveLedgerId: unattributed.pop()!.serveLedgerId }),
    stats: () => gate.stats(),
    'applyFoldGate, hot key': () => gate.applyFoldGate(HOT),
    'applyFoldGateAndAppendEvent, hot key': () =>
      gate.applyFoldGateAndAppendEvent(CLICK, (numbers) => numbers),
    'posterior, hot key': () => gate.posterior(HOT),
    'voteOf, hot key': () => gate.voteOf({ ...HOT, actorId: 'nobody' }),
    'history, hot key': () => gate.history(HOT),
    'explain, hot key': () => gate.explain(HOT),
    'explain with a query, hot key': () => gate.explain(HOT, { query }),
    'history, oldest key': () => gate.history({ ...HOT, targetId: 'cold' }),
  };
  const medians = await interleaved(
    7,
    Object.values(calls).map((call) => () => elapsedMs(call)),
  );
  const results = new Map(Object.keys(calls).map((name, index) => [name, medians[index]!]));
  results.set(
    'erase, one actor',
    await elapsedMs(() => gate.erase({ namespace: 'default', actorId: 'first' })),
  );
  results.set(
    'erase, hot key',
    await elapsedMs(() => gate.erase({ namespace: 'default', ...HOT })),
  );
  return results;
}

export async function methods(settings: Settings): Promise<void> {
  const rows = new Map([
    ['milliseconds', settings.engines.flatMap((engine) => [`${engine}, small`, 'large', 'ratio'])],
  ]);
  for (const engine of settings.engines) {
    const [small, large] = [
      await timeAll(engine, 1, settings),
      await timeAll(engine, 10, settings),
    ];
    for (const [name, smallMs] of small) {
      const largeMs = large.get(name)!;
      rows.set(name, [
        ...(rows.get(name) ?? []),
        smallMs.toFixed(2),
        largeMs.toFixed(2),
        ratio(largeMs, smallMs),
      ]);
    }
  }
  await printTable(
    'Methods at two sizes',
    [...rows].map(([name, cells]) => [name, ...cells]),
  );
}
