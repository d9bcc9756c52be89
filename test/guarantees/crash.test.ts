import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { afterTest, collect, ENGINES, IS_SOAKING, newStore, times } from '../support/stores';

const KILLS = IS_SOAKING ? { sqlite: 1000, postgres: 200 } : { sqlite: 12, postgres: 12 };
const KILLS_PER_DATABASE = IS_SOAKING ? 20 : 12;
const IMPORT_ROWS = 5000;
const RESENT = 20;

/** Runs one worker, and kills it `kill.ms` after it says `kill.after`. Says whether it was still alive. */
async function runWorker(job, onLine, kill) {
  const child = spawn(process.execPath, [join(__dirname, 'crash-worker.js'), JSON.stringify(job)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  afterTest(() => child.kill('SIGKILL'));
  const exit = once(child, 'exit');
  for await (const line of createInterface(child.stdout)) {
    if (line === kill?.after) setTimeout(() => child.kill('SIGKILL'), kill.ms);
    if (/^\d/.test(line)) onLine(line);
  }
  const [status, signal] = await exit;
  expect(signal ?? status).toBe(signal ? 'SIGKILL' : 0);
  return signal === 'SIGKILL';
}

async function crashAndCheck(engine, seed) {
  const store = newStore(engine);
  const startMs = Date.now();
  const delays = fc.sample(fc.noBias(fc.nat(300)), { seed, numRuns: 200 });
  const workers = [
    { role: 'write', name: 'queue', options: { ...store.options, writerQueue: true } },
    { role: 'write', name: 'manual', options: { ...store.options, writerQueue: false } },
    { role: 'import', options: store.options, importRows: IMPORT_ROWS },
    { role: 'prune', options: store.options },
  ].map((job) => ({ job: { ...job, startMs }, acknowledged: new Set(), from: 0 }));

  const lost = [];
  const run = (worker, kill, upTo) => {
    const { job, acknowledged } = worker;
    while (acknowledged.has(worker.from)) worker.from += 1;
    // It resends all that may be missing and some that cannot be, which have to be duplicates.
    const onLine = (line) => {
      const [number, kind] = line.split(' ');
      if (acknowledged.has(Number(number)) && kind !== 'deduped') lost.push(`${job.name} ${line}`);
      acknowledged.add(Number(number));
    };
    return runWorker({ ...job, from: Math.max(0, worker.from - RESENT), upTo }, onLine, kill);
  };

  let kills = 0;
  await Promise.all(
    workers.map(async (worker) => {
      // The first kill comes early, while the four are racing to create the tables.
      let kill = { after: 'opening', ms: delays.pop() / 3 };
      while (kills < KILLS_PER_DATABASE) {
        if (await run(worker, kill)) kills += 1;
        kill = { after: 'open', ms: delays.pop() };
      }
    }),
  );
  const [queue, manual, importer] = workers;
  const totals = [queue, manual].map(
    ({ acknowledged }) => [...acknowledged].reduce((a, b) => Math.max(a, b), 0) + 100,
  );
  await Promise.all([
    run(queue, undefined, totals[0]),
    run(manual, undefined, totals[1]),
    run(importer),
  ]);

  const gate = await store.open({ clock: undefined });
  const logOf = (profileId) => collect(gate.exportEvents({ namespace: 'default', profileId }));
  const live = await logOf('live');
  const expectedIds = ['queue', 'manual'].flatMap((name, index) =>
    times(totals[index], (number) => `${name}-${number}`),
  );
  expect(lost).toEqual([]);
  expect(live.flatMap(({ id }) => id ?? []).sort()).toEqual(expectedIds.sort());
  expect(await logOf('imported')).toHaveLength(IMPORT_ROWS);

  const votes = (await gate.top({ profileId: 'live' })).reduce(
    (sum, { alpha }) => sum + (alpha - 1) / 1.5,
    0,
  );
  expect(votes).toBe(Math.ceil(totals[0] / 3) + Math.ceil(totals[1] / 3));
  expect(live.filter(({ massAfter }) => massAfter > 1.5 + 1e-9)).toEqual([]);
  expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  await gate.close();
  return { kills, events: expectedIds.length };
}

test.each(ENGINES)(
  'SIGKILL on %s loses nothing, doubles nothing and breaks no cap',
  async (engine) => {
    const total = { kills: 0, events: 0, databases: 0 };
    while (total.kills < KILLS[engine]) {
      const { kills, events } = await crashAndCheck(engine, ++total.databases);
      total.kills += kills;
      total.events += events;
    }
    expect(total.events).toBeGreaterThan(200 * total.databases);
    if (IS_SOAKING) console.log(engine, total);
  },
);
