import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { compositeId, profileIdentity, type Profile } from '../../domain/gate/key';
import type { Policy } from '../../domain/gate/policy';
import type { ReadAccess } from '../../domain/ports/read-access';
import { checkpointOf, type SampleRevision } from '../../domain/trust/example';
import { fitTrust, START_TRUST, type Trust } from '../../domain/trust/trust';
import { Mutex } from '../sql/mutex';
import { clearTimeout, setTimeout } from '../sql/timers';

/** About 10 MB. */
const MAX_PROFILES = 10_000;

interface Fitted {
  readonly trust: Trust;
  /** A hash of all that it was fitted to. */
  readonly digest: string;
  readonly version: string;
  /** The last at which it was known to hold. */
  revision: SampleRevision;
}

/** The trust that was last fitted for each of the profiles that were lately ranked. */
export type TrustCache = LRUCache<string, Fitted>;

export const trustCache = (): TrustCache => new LRUCache({ max: MAX_PROFILES });

/** False if examples were undone since, by a rollback or a restore. */
const followsFrom = (earlier: SampleRevision, now: SampleRevision) =>
  now.latestNumber > earlier.latestNumber || now.latest === earlier.latest;

/** Gives `ReadAccess.trust`. Callers that need the same fit at the same time share it. */
export function trustReader(
  reads: Omit<ReadAccess, 'trust'>,
  cache: TrustCache,
): ReadAccess['trust'] {
  const fitting = new Map<string, Promise<Trust>>();
  // Many fits at once would make each turn of the event loop long.
  const oneAtATime = new Mutex();

  async function refresh(
    profile: Profile,
    revision: SampleRevision,
    policy: Policy,
    version: string,
  ) {
    const name = profileIdentity(profile);
    const sample = await reads.read(({ examples }) =>
      examples.sampleOf(profile, checkpointOf(revision)),
    );
    // An erase is counted for the whole database, and most profiles have lost nothing to it.
    const digest = hash('sha1', JSON.stringify([policy.actorShare, sample]));
    const known = cache.get(name);
    const trust =
      known?.digest === digest
        ? known.trust
        : await oneAtATime.run(() => fitTrust(sample, policy, () => reads.pause()));
    cache.set(name, { trust, digest, version, revision });
    return trust;
  }

  return async (profile, revision, policy, waitMs) => {
    const checkpoint = checkpointOf(revision);
    if (checkpoint === 0) return START_TRUST;
    const name = profileIdentity(profile);
    const version = `${checkpoint} ${revision.removals} ${policy.actorShare}`;
    const known = cache.get(name);
    if (known?.version === version && followsFrom(known.revision, revision)) {
      known.revision = revision;
      return known.trust;
    }

    const job = compositeId(version, name);
    const fitted =
      fitting.get(job) ??
      refresh(profile, revision, policy, version).finally(() => fitting.delete(job));
    fitting.set(job, fitted);
    if (waitMs === undefined) return fitted;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => resolve(known?.trust ?? START_TRUST), waitMs);
      void fitted.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  };
}
