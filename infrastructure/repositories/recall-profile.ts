import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import { profileIdentity, type Profile } from '../../domain/gate/key';
import { countActors } from '../../domain/memory/sightings';
import type { PinKind } from '../../domain/pins/pin';
import { PinIndex } from '../../domain/pins/pin-index';
import type { RecalledProfile } from '../../domain/ports/read-access';
import { onlyRow } from '../sql/errors';
import type { Session } from '../sql/session';
import { prepared, type Inputs } from '../sql/statements';
import { latestExample } from './examples';
import { latestSightings } from './memories';
import { sightingPrefix, sightingsIn } from './traces';

/** The pins of the profiles that were ranked last, by `profileIdentity`. */
export type PinCache = LRUCache<string, { revision: number; pins: PinIndex }>;

/** About 50 MB when it is full. A profile with more pins than this is still kept, alone. */
const MAX_PINS = 100_000;

export const pinCache = (): PinCache =>
  new LRUCache({
    maxSize: MAX_PINS,
    sizeCalculation: ({ pins }) => Math.min(MAX_PINS, pins.size + 1),
  });

/** A database that has never had a pin has this revision. */
const NEVER_PINNED = { revision: 0, pins: PinIndex.EMPTY };

const selectProfile = prepared(
  (compiler, input: Inputs<Profile & { prefix: string; pinsRevision: number }>) => {
    const pins = compiler.db
      .selectFrom('foldgate_pins')
      .select(compiler.engine.schema.jsonRows(sql`target_id, kind, words`).as('pins'))
      .where('namespace', '=', input.namespace)
      .where('profile_id', '=', input.profileId);
    return compiler.db
      .selectFrom('foldgate_settings')
      .select(['example_removals', latestExample(compiler, input), 'pins_revision'])
      .select(latestSightings(compiler, input.prefix).as('sightings'))
      .select(
        sql<string | null>`case when pins_revision <> ${input.pinsRevision} then ${pins} end`.as(
          'pins',
        ),
      );
  },
);

export async function recallProfile(
  session: Session,
  profile: Profile,
  cache: PinCache,
): Promise<RecalledProfile> {
  const name = profileIdentity(profile);
  let known = cache.get(name) ?? NEVER_PINNED;
  const input = { ...profile, prefix: sightingPrefix(profile), pinsRevision: known.revision };
  const row = onlyRow(await session.send(selectProfile(input)));
  if (row.pins_revision !== known.revision) {
    const rows = JSON.parse(row.pins ?? '[]') as [string, PinKind, string][];
    const pins = new PinIndex(rows.map(([targetId, kind, words]) => ({ targetId, kind, words })));
    cache.set(name, (known = { revision: row.pins_revision, pins }));
  }
  const latest = row.latest ?? '0';
  return {
    revision: { latestNumber: parseInt(latest), latest, removals: row.example_removals },
    actors: countActors(sightingsIn(row.sightings)),
    pins: known.pins,
  };
}
