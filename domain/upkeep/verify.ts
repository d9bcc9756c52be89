import { publicKey } from '../gate/key';
import { isBlank, rowCountOf } from '../gate/key-state';
import { MAX_ITEMS_PER_CALL } from '../limits';
import type { Clock } from '../ports/clock';
import { walk, type Job } from './job';
import { differences, violations, type Finding } from './problems';
import { slices } from './recount';
import { keysWithWrongVotes } from './vote-check';

/** The key is absent only with `keyMissing` and `linkBroken`. */
export type Problem = Finding & Partial<ReturnType<typeof publicKey>>;

export interface Verification {
  readonly ok: boolean;
  /** The first 10,000. */
  readonly problems: Problem[];
}

export async function verify(job: Job, clock: Clock): Promise<Verification> {
  const problems: Problem[] = [];
  for await (const slice of slices(job)) {
    const { stored, logged, wrongVotes } = await job.reads.snapshot(async (readers) => {
      const stored = await readers.keys.inRange(slice.keys);
      const logged = await slice.recount(readers, stored);
      return { stored, logged, wrongVotes: await keysWithWrongVotes(readers, slice.keys, logged) };
    });
    const nowMs = clock.now();
    for (const key of stored) {
      const findings = [
        ...differences(key.state, logged.get(key.keyId)!.state, job.policy),
        ...violations(key.state, nowMs, job.policy),
      ];
      if (wrongVotes.has(key.keyId))
        findings.push({
          kind: 'stateDiffers',
          message: 'the standing votes are not those of the log',
        });
      problems.push(...findings.map((finding) => ({ ...publicKey(key), ...finding })));
      logged.delete(key.keyId);
    }
    for (const [keyId, { state }] of logged) {
      if (isBlank(state)) continue;
      const message = `${rowCountOf(state.counts)} log rows belong to key number ${keyId}, which has no row`;
      problems.push({ kind: 'keyMissing', message });
    }
    if (problems.length >= MAX_ITEMS_PER_CALL) break;
  }
  for await (const { rows } of walk(job, ({ links }, cursor) => links.page(cursor))) {
    if (problems.length >= MAX_ITEMS_PER_CALL) break;
    problems.push(...rows.map(({ message }) => ({ kind: 'linkBroken' as const, message })));
  }
  return { ok: problems.length === 0, problems: problems.slice(0, MAX_ITEMS_PER_CALL) };
}
