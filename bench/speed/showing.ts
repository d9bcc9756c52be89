import { createFoldGate } from 'foldgate';
import { seeded } from '../random';
import { printTable, ratio, times, whole } from '../report';
import { forCalls, interleaved, rate } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { SHOWN, traffic } from './searches';

const EVENTS = 10_000;
const PINS = 10_000;
const DIMENSIONS = 1536;

/** Calls of `show` per second for one caller, in three profiles that have the same feedback. */
async function ratesOn(engine: Engine, settings: Settings) {
  await using place = await newPlace(engine, settings);
  await using gate = await createFoldGate(place.options);
  const [next, random] = [traffic(settings.seed), seeded(settings.seed)];
  // The numbers of real embeddings are not centred on zero, so any two are somewhat alike.
  const vectors = times(500, () => Float32Array.from(times(DIMENSIONS, () => random() - 0.2)));
  const vector = () => vectors[Math.floor(random() * vectors.length)];
  const events = times(EVENTS, () => ({
    ...{ targetId: next.target(), actorId: next.actor(), query: next.query() },
    signal: 'implicit_positive' as const,
  }));
  for (const profileId of ['plain', 'pinned', 'embedded']) {
    const embedding = profileId === 'embedded' ? vector : () => undefined;
    await gate.recordMany(events.map((event) => ({ ...event, profileId, embedding: embedding() })));
  }
  for (let count = 0; count < PINS;) {
    const query = next.query().split(' ').slice(0, 3).join(' ');
    count += Number(
      (await gate.pin({ profileId: 'pinned', targetId: next.target(), query })).added,
    );
  }

  const show = (profileId: string, more = {}, candidates = next.candidates()) =>
    gate.show(candidates, { profileId, query: next.query(), id: String, limit: SHOWN, ...more });
  const pages: string[] = [];
  for (let page = 1; page < 50; page++)
    pages.push(
      (
        await show(
          'plain',
          { after: pages.at(-1) },
          times(SHOWN, (n) => `${page}-${n}`),
        )
      ).requestId,
    );
  const calls = {
    plain: () => show('plain'),
    [`with ${whole(PINS)} pins`]: () => show('pinned'),
    [`with embeddings of ${whole(DIMENSIONS)} numbers`]: () =>
      show('embedded', { embedding: vector() }),
    'page 2': () => show('plain', { after: pages[0] }),
    'page 50': () => show('plain', { after: pages.at(-1) }),
  };
  const measures = Object.values(calls).map((call) => () => rate(1, call, forCalls(200)));
  return { names: Object.keys(calls), rates: await interleaved(15, measures) };
}

export async function showing(settings: Settings): Promise<void> {
  const rows = [['', 'µs', 'ratio']];
  for (const engine of settings.engines) {
    const { names, rates } = await ratesOn(engine, settings);
    rates.forEach((each, index) =>
      rows.push([`${engine}, ${names[index]}`, whole(1e6 / each), ratio(rates[0]!, each)]),
    );
  }
  await printTable('A `show` of 5 among 20 candidates', rows);
}
