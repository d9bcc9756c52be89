import { publicKey } from '../gate/key';
import { isBlank, rowCountOf } from '../gate/key-state';
import { MAX_ITEMS_PER_CALL } from '../limits';
import type { Clock } from '../ports/clock';
import type { Job } from './job';
import { differences, violations, type Finding } from './problems';
import { slices } from './recount';

/** The key is absent only with `keyMissing`. */
export type Problem = Finding & Partial<ReturnType<typeof publicKey>>;

export interface Verification {
  readonly ok: boolean;
  /** The first 10,000. */
  readonly problems: Problem[];
}

export async function verify(job: Job, clock: Clock): Promise<Verification> {
  const problems: Problem[] = [];
  for await (const slice of slices(job)) {
    const { stored, logged } = await job.reads.snapshot(async (readers) => {
      const stored = await readers.keys.matching({}, slice.keys);
      return { stored, logged: await slice.recount(readers, stored) };
    });
    const nowMs = clock.now();
    for (const key of stored) {
      const findings = [
        ...differences(key.state, logged.get(key.keyId)!, job.policy),
        ...violations(key.state, nowMs, job.policy),
      ];
      problems.push(...findings.map((finding) => ({ ...publicKey(key), ...finding })));
      logged.delete(key.keyId);
    }
    for (const [keyId, state] of logged) {
      if (isBlank(state)) continue;
      const message = `${rowCountOf(state)} log rows belong to key number ${keyId}, which has no row`;
      problems.push({ kind: 'keyMissing', message });
    }
    if (problems.length >= MAX_ITEMS_PER_CALL) break;
  }
  return { ok: problems.length === 0, problems: problems.slice(0, MAX_ITEMS_PER_CALL) };
}
