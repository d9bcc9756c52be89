import { clockOf, isBlank, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Clock } from '../ports/clock';
import type { Job } from './job';
import { differences, isClockAhead } from './problems';
import { slices } from './recount';

export interface Rebuilt {
  readonly keys: number;
  readonly repaired: number;
}

export async function rebuild(job: Job, clock: Clock): Promise<Rebuilt> {
  const total = { keys: 0, repaired: 0 };
  for await (const slice of slices(job)) {
    const found = await job.reads.read(({ keys }) => keys.matching({}, slice.keys));
    total.keys += found.length;
    total.repaired += await job.access.atomicUnit(async (unit) => {
      const stored = await unit.keys.lock(found);
      const logged = await slice.recount(unit, stored);
      const repairs = new Map<number, KeyState>();
      for (const { keyId, state } of stored) {
        const repair = repairOf(state, logged.get(keyId)!, clock.now(), job.policy);
        if (repair) repairs.set(keyId, repair);
      }
      await unit.keys.save(repairs);
      return repairs.size;
    });
  }
  return total;
}

function repairOf(
  stored: KeyState,
  logged: KeyState,
  nowMs: number,
  policy: Policy,
): KeyState | undefined {
  // Saving a blank state removes the row, such as one that locking has just brought back.
  if (isBlank(logged)) return logged;
  const hasRunAhead = isClockAhead(stored, nowMs) && clockOf(logged) < clockOf(stored);
  if (!hasRunAhead && differences(stored, logged, policy).length === 0) return undefined;
  // Late events were admitted by the stored clock. Read at an earlier one, they could pass the cap.
  const positive = logged.implicit.positive.plus(0, Math.min(clockOf(stored), nowMs), policy);
  return { ...logged, implicit: { ...logged.implicit, positive } };
}
