import { sql, type Expression } from 'kysely';
import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import { distinctKeys, profileIdentity, type Profile } from '../../domain/gate/key';
import { distinct } from '../../domain/lists';
import { MEMORY_SIZE } from '../../domain/memory/budget';
import { MAX_SIGHTINGS } from '../../domain/memory/sightings';
import type { MemoryReader } from '../../domain/ports/memory-reader';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { atMost, lookup, type Inputs } from '../sql/statements';
import { LIVE_COLUMNS, liveRow } from './key-rows';
import { sightingPrefix, sightingsIn, tracesIn } from './traces';

/** A list as one text, which is much faster to read than a row for each item. The rows are named `latest`. */
export const joined = (
  { engine }: Compiler,
  item: Expression<unknown>,
  rows: Expression<unknown>,
) => sql<string | null>`(select ${engine.batch.joined(item)} from ${rows} as latest)`;

/** The memory of the key in the outer row, newest first. */
export const latestTraces = ({ db }: Compiler) =>
  db
    .selectFrom('foldgate_events')
    .select(['trace', 'query_seq'])
    .where('key_seq', '=', sql.ref<number>('foldgate_keys.seq'))
    .where('trace', 'is not', null)
    .orderBy('trace', 'desc')
    .limit(atMost(MEMORY_SIZE));

export function latestSightings(compiler: Compiler, prefix: Expression<string>) {
  const rows = compiler.db
    .selectFrom('foldgate_events')
    .select('sighting')
    .where('sighting', '>', prefix)
    // No digit sorts after a tilde.
    .where('sighting', '<', sql<string>`(${prefix} || '~')`)
    .orderBy('sighting', 'desc')
    .limit(atMost(MAX_SIGHTINGS));
  return joined(compiler, sql.id('sighting'), rows);
}

const selectTraces = lookup('foldgate_keys', LIVE_COLUMNS, (keys, compiler) =>
  keys.select(['seq', joined(compiler, sql.id('trace'), latestTraces(compiler)).as('traces')]),
);

const selectSightings = lookup(
  undefined,
  [],
  (row, compiler, { prefix }: Inputs<{ prefix: string }>) =>
    row.select(latestSightings(compiler, prefix).as('sightings')),
  { extra: { prefix: 'text' } },
);

export class MemoryRows implements MemoryReader {
  constructor(private readonly session: Session) {}

  async of(events: readonly FeedbackEvent[]) {
    const { keys } = distinctKeys(events.filter(({ query }) => query !== undefined));
    const [rows, sightings] = await Promise.all([
      this.session.send(selectTraces(keys.map(liveRow))),
      this.sightingsOf(events),
    ]);
    return { traces: new Map(rows.map((row) => [row.seq, tracesIn(row.traces)])), sightings };
  }

  async sightingsOf(profiles: readonly Profile[]) {
    const asked = distinct(profiles, profileIdentity);
    const inputs = asked.map((profile) => ({ prefix: sightingPrefix(profile) }));
    const rows = await this.session.send(selectSightings(inputs));
    return new Map(
      rows.map((row) => [profileIdentity(asked[row.input]!), sightingsIn(row.sightings)]),
    );
  }
}
