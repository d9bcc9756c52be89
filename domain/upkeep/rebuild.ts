import { clockOf } from '../gate/evidence';
import { distinctKeys } from '../gate/key';
import { isBlank, withClock, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { NamedKey } from '../ports/feedback-repositories';
import type { Unit } from '../ports/sql-access';
import type { Job } from './job';
import { underOneHalfLife, type KeyCheck } from './key-check';
import { clockProblems, differences, massDifferences } from './problems';
import { recount, type Transact } from './recount';
import { survey } from './survey';
import { recast, voteProblems, withFewVotes } from './vote-check';

export interface Rebuilt {
  readonly keys: number;
  readonly repaired: number;
}

/** What to store for a key, or nothing if it can stay as it is. */
type RepairOf = (check: KeyCheck, policy: Policy) => KeyState | undefined;

/** Makes every key agree with its log. */
export function rebuild(job: Job): Promise<Rebuilt> {
  const repairOf: RepairOf = ({ key: { state }, expected }, policy) => {
    const nowMs = job.clock.now();
    const hasRunAhead =
      clockProblems(state, nowMs).length > 0 && clockOf(expected) < clockOf(state);
    if (!hasRunAhead && differences(state, expected, policy).length === 0) return undefined;
    // Keep the stored clock, because late events were admitted by it. Only a clock in the future is set back.
    return withClock(expected, isBlank(expected) ? 0 : Math.min(clockOf(state), nowMs), policy);
  };
  return repairAll(job, repairOf, async (keys) => {
    const problems = await voteProblems(job.reads, keys);
    const wrong = keys.filter(({ keyId }) => problems.has(keyId));
    for (const part of withFewVotes(wrong))
      await job.access.atomicUnit((unit) => recast(unit, part));
    return wrong;
  });
}

/** Adds up every key's mass again under the stored half-life. Other damage is left for `verify` to find. */
export function rebuildMasses(job: Job): Promise<Rebuilt> {
  return repairAll(job, ({ key: { state }, expected }, policy) => {
    if (massDifferences(state, expected, policy).length === 0) return undefined;
    const { implicit, general } = expected;
    return withClock({ ...state, implicit, general }, clockOf(state), policy);
  });
}

/** `repairVotes` gives the keys that it repaired. */
function repairAll(
  job: Job,
  repairOf: RepairOf,
  repairVotes?: (keys: NamedKey[]) => Promise<NamedKey[]>,
): Promise<Rebuilt> {
  return underOneHalfLife(job, async (policy) => {
    const needsRepair = (check: KeyCheck) => repairOf(check, policy) !== undefined;
    const repair: Transact = (keys, check) =>
      job.access.atomicUnit(async (unit) => {
        const locked = new Map(
          (await unit.keys.lockWithRetired(distinctKeys(keys).keys)).map((key) => [key.keyId, key]),
        );
        const left = keys.flatMap((key) =>
          locked.has(key.keyId) ? { ...key, ...locked.get(key.keyId) } : [],
        );
        const damaged = (await check(unit, left)).filter(needsRepair);
        await save(unit, new Map(damaged.map((each) => [each.key.keyId, repairOf(each, policy)!])));
        return damaged;
      });

    const total = { keys: 0, repaired: 0 };
    for await (const { checks } of survey(job, policy)) {
      total.keys += checks.length;
      const recounted = await recount(job.reads, checks.filter(needsRepair), policy, repair);
      const revoted = (await repairVotes?.(checks.map(({ key }) => key))) ?? [];
      const repaired = [...recounted.map(({ key }) => key), ...revoted];
      total.repaired += new Set(repaired.map(({ keyId }) => keyId)).size;
    }
    return total;
  });
}

async function save(unit: Unit, states: ReadonlyMap<number, KeyState>): Promise<void> {
  const keyIds = [...states.keys()];
  await Promise.all([
    unit.keys.save(states),
    unit.holdings.forgetSums(keyIds),
    unit.votes.removeOfKeys(keyIds.filter((keyId) => isBlank(states.get(keyId)!))),
  ]);
}
