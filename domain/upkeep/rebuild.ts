import { clockOf } from '../gate/evidence';
import { distinctKeys } from '../gate/key';
import { isBlank, withClock, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Unit } from '../ports/sql-access';
import type { Job } from './job';
import { underOneHalfLife, type KeyCheck } from './key-check';
import { clockProblems, differences, massDifferences } from './problems';
import { recount, type Transact } from './recount';
import { survey } from './survey';
import { castAfresh } from './vote-check';

export interface Rebuilt {
  readonly keys: number;
  readonly repaired: number;
}

/** What to store for a key, or nothing if it can stay as it is. */
type RepairOf = (
  check: KeyCheck,
  policy: Policy,
) => { state: KeyState; recastsVotes?: boolean } | undefined;

/** Makes every key agree with its log. */
export function rebuild(job: Job): Promise<Rebuilt> {
  return repairAll(job, ({ key: { state }, expected, hasWrongVotes }, policy) => {
    const nowMs = job.clock.now();
    const hasRunAhead =
      clockProblems(state, nowMs).length > 0 && clockOf(expected) < clockOf(state);
    const isSound =
      !hasWrongVotes && !hasRunAhead && differences(state, expected, policy).length === 0;
    if (isSound) return undefined;
    // A late event was admitted by the stored clock, so that stays, unless it is in the future.
    const clockMs = isBlank(expected) ? 0 : Math.min(clockOf(state), nowMs);
    return { state: withClock(expected, clockMs, policy), recastsVotes: hasWrongVotes };
  });
}

/** Adds up every key's mass again under the stored half-life. Other damage is left for `verify` to find. */
export function rebuildMasses(job: Job): Promise<Rebuilt> {
  return repairAll(job, ({ key: { state }, expected }, policy) => {
    if (massDifferences(state, expected, policy).length === 0) return undefined;
    return { state: withClock({ ...state, implicit: expected.implicit }, clockOf(state), policy) };
  });
}

function repairAll(job: Job, repairOf: RepairOf): Promise<Rebuilt> {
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
        await save(
          unit,
          damaged.map((each) => ({ ...each, ...repairOf(each, policy)! })),
        );
        return damaged;
      });

    const total = { keys: 0, repaired: 0 };
    for await (const { checks } of survey(job, policy)) {
      total.keys += checks.length;
      const repaired = await recount(job.reads, checks.filter(needsRepair), policy, repair);
      total.repaired += repaired.length;
    }
    return total;
  });
}

async function save(
  unit: Unit,
  repairs: readonly (KeyCheck & NonNullable<ReturnType<RepairOf>>)[],
): Promise<void> {
  const states = new Map(repairs.map(({ key, state }) => [key.keyId, state]));
  const recast = repairs.filter(({ recastsVotes }) => recastsVotes);
  await Promise.all([
    unit.keys.save(states),
    unit.votes.removeOfKeys(recast.map(({ key }) => key.keyId)),
    unit.votes.save(recast.flatMap(({ key, tally }) => castAfresh(key.keyId, tally.ballots))),
  ]);
}
