import { publicKey } from '../gate/key';
import { rowCountOf } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { MAX_ITEMS_PER_CALL } from '../limits';
import { walk, type Job } from './job';
import { underOneHalfLife } from './key-check';
import { clockProblems, differences, type Finding } from './problems';
import { survey } from './survey';
import { voteProblems } from './vote-check';

/** The key is absent only with `keyMissing` and `linkBroken`. */
export type Problem = Finding & Partial<ReturnType<typeof publicKey>>;

export interface Verification {
  readonly ok: boolean;
  /** The first 10,000. */
  readonly problems: Problem[];
}

export async function verify(job: Job): Promise<Verification> {
  const problems = await underOneHalfLife(job, (policy) => problemsOfKeys(job, policy));
  for await (const { rows } of walk(job.reads, ({ links }, cursor) => links.page(cursor))) {
    if (problems.length >= MAX_ITEMS_PER_CALL) break;
    problems.push(...rows.map(({ message }) => ({ kind: 'linkBroken' as const, message })));
  }
  return { ok: problems.length === 0, problems: problems.slice(0, MAX_ITEMS_PER_CALL) };
}

async function problemsOfKeys(job: Job, policy: Policy): Promise<Problem[]> {
  const problems: Problem[] = [];
  for await (const { checks, orphans } of survey(job, policy)) {
    const nowMs = job.clock.now();
    const ofVotes = await voteProblems(
      job.reads,
      checks.map(({ key }) => key),
    );
    for (const { key, expected } of checks) {
      const findings = [
        ...differences(key.state, expected, policy),
        ...clockProblems(key.state, nowMs),
        ...(ofVotes.get(key.keyId) ?? []),
      ];
      problems.push(...findings.map((finding) => ({ ...publicKey(key), ...finding })));
    }
    for (const [keyId, { state }] of orphans) {
      const message = `${rowCountOf(state.counts)} log rows belong to key number ${keyId}, which has no row`;
      problems.push({ kind: 'keyMissing', message });
    }
    if (problems.length >= MAX_ITEMS_PER_CALL) break;
  }
  return problems;
}
