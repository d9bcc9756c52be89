import { LRUCache } from 'lru-cache';
import { compositeId, profileIdentity, type Profile } from '../../domain/gate/key';
import type { Policy } from '../../domain/gate/policy';
import type { ReadAccess } from '../../domain/ports/read-access';
import { checkpointOf, type SampleRevision } from '../../domain/trust/example';
import { fitTrust, START_TRUST, type Trust } from '../../domain/trust/trust';

/** About 5 MB. */
const MAX_PROFILES = 10_000;

/** The trust that was last fitted for each of the profiles that were lately ranked. */
export type TrustCache = LRUCache<string, { version: string; trust: Trust }>;

export const trustCache = (): TrustCache => new LRUCache({ max: MAX_PROFILES });

/** Gives `ReadAccess.trust`. Callers that need the same fit at the same time share it. */
export function trustReader(reads: Omit<ReadAccess, 'trust'>, cache: TrustCache) {
  const fitting = new Map<string, Promise<Trust>>();

  return async (profile: Profile, revision: SampleRevision, policy: Policy): Promise<Trust> => {
    const checkpoint = checkpointOf(revision);
    if (checkpoint === 0) return START_TRUST;
    const name = profileIdentity(profile);
    const version = `${checkpoint} ${revision.removals} ${policy.actorShare}`;
    const entry = cache.get(name);
    if (entry?.version === version) return entry.trust;

    const fit = async () => {
      const sample = await reads.read(({ examples }) => examples.sampleOf(profile, checkpoint));
      const trust = await fitTrust(sample, policy, () => reads.pause());
      cache.set(name, { version, trust });
      return trust;
    };
    const job = compositeId(version, name);
    if (!fitting.has(job))
      fitting.set(
        job,
        fit().finally(() => fitting.delete(job)),
      );
    return fitting.get(job)!;
  };
}
