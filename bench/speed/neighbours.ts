import { setTimeout } from 'node:timers/promises';
import { createFoldGate, type EventInput } from 'foldgate';
import { Kysely, PostgresDialect } from 'kysely';
import { printTable, times, whole } from '../report';
import { CALLERS, elapsedMs, forMs, interleaved, rate } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { ZIPF } from './workloads';

const TROUBLEMAKERS = 8;
const ROUND_MS = 300;

/** The rate of the other callers beside some whose calls are all refused, in percent of that without. */
async function besideRefusals(engine: Engine, settings: Settings): Promise<string[]> {
  await using place = await newPlace(engine, settings);
  await using gate = await createFoldGate(place.options);
  const next = ZIPF(settings.seed);
  await gate.record({ ...next(), actorId: 'first', id: 'taken' });
  await gate.prune({ before: Date.now() - 60_000 });

  const beside = (mistake?: Partial<EventInput>) => async () => {
    const refused = () => gate.record({ ...next(), ...mistake }).catch(() => {});
    const [others] = await Promise.all([
      rate(CALLERS - TROUBLEMAKERS, () => gate.record(next()), forMs(ROUND_MS)),
      mistake && rate(TROUBLEMAKERS, refused, forMs(ROUND_MS)),
    ]);
    return others;
  };
  const [alone, ...disturbed] = await interleaved(21, [
    beside(),
    beside({ id: 'taken' }),
    beside({ at: 1e12 }),
  ]);
  return disturbed.map((each) => `${whole((100 * each) / alone!)}%`);
}

/** The longest that any other call takes while a host's transaction holds one key for six seconds. */
async function besideHeldKey(namespace: string, settings: Settings): Promise<string> {
  await using place = await newPlace('postgres', settings);
  await using gate = await createFoldGate(place.options);
  const next = ZIPF(settings.seed);
  const held = { ...next(), namespace, targetId: 'held' };
  await rate(CALLERS, () => gate.record(next()), forMs(ROUND_MS));

  let longestMs = 0;
  const db = new Kysely({ dialect: new PostgresDialect({ pool: place.pool }) });
  const { waiting } = await db.transaction().execute(async (trx) => {
    await gate.within(trx).record(held);
    // Half of the blocked calls need only that key, and half need another of their own as well.
    const blocked = times(600, async (index) => {
      await setTimeout(10 * index);
      return gate.recordMany(index % 2 ? [held] : [held, { ...held, targetId: `own-${index}` }]);
    });
    const waiting = Promise.allSettled(blocked);
    const timed = async () => {
      const ms = await elapsedMs(() => gate.record(next()));
      longestMs = Math.max(longestMs, ms);
    };
    await rate(CALLERS, timed, forMs(6000));
    return { waiting };
  });
  await waiting;
  return whole(longestMs);
}

/** While a key is held, 1,000 `used` calls on it arrive at once, and one call on another key after each tenth. */
async function besideBlockedClicks(settings: Settings): Promise<string[]> {
  await using place = await newPlace('postgres', settings);
  await using gate = await createFoldGate(place.options);
  const next = ZIPF(settings.seed);
  const held = { ...next(), targetId: 'held' };
  const serve = () =>
    gate.serve({ profileId: held.profileId, targetIds: [next().targetId, 'held'] });
  await rate(
    CALLERS,
    async () => gate.used({ requestId: (await serve())[0]!.requestId, targetIds: [] }),
    forMs(ROUND_MS),
  );
  const requests = await Promise.all(times(1000, serve));

  const db = new Kysely({ dialect: new PostgresDialect({ pool: place.pool }) });
  return await db.transaction().execute(async (trx) => {
    await gate.within(trx).record(held);
    const [blocked, others]: [Promise<number>[], Promise<number>[]] = [[], []];
    requests.forEach(([served], index) => {
      const click = { requestId: served!.requestId, targetIds: ['held'] };
      blocked.push(elapsedMs(() => gate.used(click).catch(() => {})));
      if (index % 10 === 9) others.push(elapsedMs(() => gate.record(next())));
    });
    const longestOf = async (calls: Promise<number>[]) =>
      whole(Math.max(...(await Promise.all(calls))));
    return [await longestOf(others), await longestOf(blocked)];
  });
}

export async function neighbours(settings: Settings): Promise<void> {
  const rows = [
    [
      `${CALLERS} callers`,
      `beside ${TROUBLEMAKERS} with ID_CONFLICT`,
      'with BEFORE_RETENTION',
      'longest call beside a held key, ms',
      'in its own namespace, ms',
    ],
  ];
  for (const engine of settings.engines) {
    const shares = await besideRefusals(engine, settings);
    const waits = [];
    for (const namespace of ['other', 'default'])
      waits.push(engine === 'postgres' ? await besideHeldKey(namespace, settings) : '');
    rows.push([engine, ...shares, ...waits]);
  }
  await printTable('Callers that are refused or blocked, and the others', rows);
  if (!settings.engines.includes('postgres')) return;
  await printTable('1,000 used calls on a held key, with a deadline of 5,000 ms', [
    ['longest other call, ms', 'longest blocked call, ms'],
    await besideBlockedClicks(settings),
  ]);
}
