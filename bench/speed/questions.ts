import { createFoldGate, type EventInput } from 'foldgate';
import { ManualClock } from 'foldgate/testing';
import { seeded, zipf } from '../random';
import { printTable, ratio, times, whole } from '../report';
import { forMs, interleaved, rate } from './measure';
import { newPlace, type Settings } from './places';
import { PROFILE, ZIPF } from './workloads';

const CANDIDATES = times(20, (index) => ({ id: `full-${index}`, score: 20 - index }));
const DAY = 86_400_000;

/** `rank` with a query against `rank` without, on keys that have admitted all they can for 60 days. */
export async function questions(settings: Settings): Promise<void> {
  const rows = [['20 full keys', 'no query, µs', 'query, µs', 'ratio', '64 KiB query, µs']];
  for (const engine of settings.engines) {
    await using place = await newPlace(engine, settings);
    const clock = new ManualClock(Date.now());
    await using gate = await createFoldGate({ ...place.options, clock });
    const word = zipf(5000, 1, seeded(settings.seed));
    const queryOf = (words = 12) => times(words, () => `w${word()}`).join(' ');
    const on = (targetId: string, signal: EventInput['signal'], actorId?: string): EventInput => ({
      profileId: PROFILE,
      targetId,
      signal,
      actorId,
      query: queryOf(),
    });

    for (let day = 0; day < 60; day++) {
      clock.advance(DAY);
      await gate.recordMany(
        CANDIDATES.flatMap(({ id }) => times(20, () => on(id, 'implicit_positive'))),
      );
    }
    const long = queryOf(20_000).slice(0, 64 * 1024);
    const measure = async (name: string) => {
      const rank = (query: () => string | undefined) => () =>
        rate(
          1,
          () =>
            gate.rank(CANDIDATES, {
              profileId: PROFILE,
              query: query(),
              id: ({ id }) => id,
              score: ({ score }) => score,
            }),
          forMs(400),
        );
      const [plain, asked, huge] = await interleaved(
        5,
        [() => undefined, queryOf, () => long].map(rank),
      );
      rows.push([
        `${engine}, ${name}`,
        whole(1e6 / plain!),
        whole(1e6 / asked!),
        ratio(plain!, asked!),
        whole(1e6 / huge!),
      ]);
    };
    await measure('24,000 events');

    const next = ZIPF(settings.seed);
    for (let stored = 24_000; stored < 1_000_000; stored += 8000)
      await gate.recordMany(
        times(8000, (index) => (index % 10 ? next() : { ...next(), query: queryOf() })),
      );
    await measure('1,000,000 events');

    for (let votes = 0; votes < 100_000; votes += 5000)
      await gate.recordMany(
        times(5000, (index) => on('full-0', 'explicit_positive', `voter-${votes + index}`)),
      );
    await measure('and 100,000 votes on one key');
  }
  await printTable('Ranking by question', rows);
}
