import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { postgresBin, startCluster } from '../../test/support/postgres-cluster';
import { content } from './content';
import { otherWrites, ranking } from './interfaces';
import { eventLoop, growth, storage } from './load';
import { methods } from './methods';
import { neighbours } from './neighbours';
import { commands, startUp } from './operations';
import type { Engine, Settings } from './places';
import { questions } from './questions';
import { roundTrips } from './round-trips';
import { searchLog } from './search-log';
import { showing } from './showing';
import { baselines, workloads } from './throughput';
import { wholeLoop } from './whole-loop';

const QUICK = { baselines, otherWrites, ranking, eventLoop, storage, startUp };
const ALL = {
  ...QUICK,
  wholeLoop,
  showing,
  roundTrips,
  workloads,
  questions,
  neighbours,
  growth,
  commands,
  content,
  searchLog,
  methods,
};

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      quick: { type: 'boolean', default: false },
      seed: { type: 'string', default: '2027' },
      engine: { type: 'string' },
    },
  });
  const unknown = positionals.find((name) => !(name in ALL));
  if (unknown)
    throw new Error(
      `There is no section "${unknown}". The sections are ${Object.keys(ALL).join(', ')}.`,
    );

  const givenUrl = process.env.FOLDGATE_TEST_DATABASE_URL;
  const cluster = !givenUrl && postgresBin() ? await startCluster() : undefined;
  const postgresUrl = givenUrl ?? cluster?.url;
  const available: Engine[] = postgresUrl ? ['sqlite', 'postgres'] : ['sqlite'];
  const engines = available.filter((engine) => engine === (values.engine ?? engine));
  const settings: Settings = {
    isQuick: values.quick,
    seed: Number(values.seed),
    engines,
    postgresUrl,
  };

  console.log(
    `Node ${process.version}, ${cpus().length} cores, seed ${settings.seed}, on ${engines.join(' and ')}\n`,
  );
  try {
    const names = positionals.length > 0 ? positionals : Object.keys(values.quick ? QUICK : ALL);
    for (const name of names) await ALL[name as keyof typeof ALL](settings);
  } finally {
    await cluster?.destroy();
  }
}

void main();
