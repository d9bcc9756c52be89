import { createFoldGate, type Feedback, type FoldGateOptions } from 'foldgate';
import { Kysely, PostgresDialect } from 'kysely';
import { Pool } from 'pg';
import { median } from 'simple-statistics';
import { startRelay } from '../../test/support/relay';
import { printTable, times } from '../report';
import { elapsedMs } from './measure';
import { newPlace, type Settings } from './places';

const DELAY_MS = 3;
/** Enough that trust is no longer fitted again after every search. */
const SEARCHES = 80;
const HITS = times(20, (index) => `doc-${index}`);

type Relay = Awaited<ReturnType<typeof startRelay>>;

/** The usual round trips and time of each call, for one caller. */
async function searches(gate: Feedback, relay: Relay): Promise<string[]> {
  const asked = { profileId: 'bot', query: 'how do I reset my password' };
  const samples = times(4, () => ({ trips: [] as number[], ms: [] as number[] }));
  for (let number = 0; number < SEARCHES; number++) {
    const [actorId, targetIds] = [`user-${number}`, ['doc-0']];
    let requestId = '';
    const calls = [
      async () => {
        const shown = await gate.show(HITS, { ...asked, actorId, id: String, limit: 5 });
        [requestId, targetIds[0]] = [shown.requestId, shown.ranked[1]!.targetId];
      },
      () => gate.used({ requestId, targetIds }),
      () => gate.vote({ requestId, targetIds, signal: 'explicit_positive' }),
      () => gate.record({ ...asked, actorId, targetId: 'doc-9', signal: 'implicit_positive' }),
    ];
    for (const [index, call] of calls.entries()) {
      const { trips, ms } = samples[index]!;
      ms.push(await elapsedMs(async () => trips.push(await relay.roundTripsOf(call))));
    }
  }
  const usual = (values: number[]) => Math.round(median(values.slice(-25)));
  return samples.map(({ trips, ms }) => `${usual(trips)} (${usual(ms)} ms)`);
}

export async function roundTrips(settings: Settings): Promise<void> {
  if (!settings.engines.includes('postgres')) return;
  const relay = await startRelay(settings.postgresUrl!, DELAY_MS);
  const pool = new Pool({ connectionString: relay.url });
  const kysely = new Kysely({ dialect: new PostgresDialect({ pool }) });
  const rows = [[`${DELAY_MS} ms away`, 'show', 'used', 'vote', 'record']];

  const ways: [string, FoldGateOptions['database']][] = [
    ['a URL', relay.url],
    ["the host's pool", { pool }],
    ['within(client)', { pool }],
    ["the host's Kysely", { kysely, engine: 'postgres' }],
  ];
  for (const [name, database] of ways) {
    await using place = await newPlace('postgres', settings);
    await using gate = await createFoldGate({ ...place.options, database });
    const client = name.startsWith('within') ? await pool.connect() : undefined;
    await client?.query('begin');
    rows.push([name, ...(await searches(client ? gate.within(client) : gate, relay))]);
    await client?.query('commit');
    client?.release();
  }
  await pool.end();
  relay.close();
  await printTable('Round trips of one caller', rows);
}
