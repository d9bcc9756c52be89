import { clockOf } from '../gate/evidence';
import { isBlank, withClock, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Clock } from '../ports/clock';
import type { Job } from './job';
import { differences, isClockAhead } from './problems';
import { slices } from './recount';
import { castAfresh, keysWithWrongVotes } from './vote-check';

export interface Rebuilt {
  readonly keys: number;
  readonly repaired: number;
}

export async function rebuild(job: Job, clock: Clock): Promise<Rebuilt> {
  const total = { keys: 0, repaired: 0 };
  for await (const slice of slices(job)) {
    const found = await job.reads.read(({ keys }) => keys.inRange(slice.keys));
    total.keys += found.length;
    total.repaired += await job.access.atomicUnit(async (unit) => {
      const stored = await unit.keys.lock(found);
      const inSlice = stored.filter(({ keyId }, index) => keyId === found[index]!.keyId);
      const logged = await slice.recount(unit, inSlice);
      const hasWrongVotes = await keysWithWrongVotes(unit, slice.keys, logged);

      const repairs = new Map<number, KeyState>();
      for (const { keyId, state } of inSlice) {
        const repair = repairOf(state, logged.get(keyId)!.state, clock.now(), job.policy);
        if (repair) repairs.set(keyId, repair);
      }
      const recast = inSlice.map(({ keyId }) => keyId).filter((keyId) => hasWrongVotes.has(keyId));
      // Locking has brought back any key that was erased meanwhile. Saving it blank removes it.
      const blank = stored.filter(({ keyId, state }) => isBlank(logged.get(keyId)?.state ?? state));
      await Promise.all([
        unit.keys.save(
          new Map([...blank.map(({ keyId, state }) => [keyId, state] as const), ...repairs]),
        ),
        unit.votes.removeOfKeys(recast),
        unit.votes.save(recast.flatMap((keyId) => castAfresh(keyId, logged.get(keyId)!.ballots))),
      ]);
      return new Set([...repairs.keys(), ...recast]).size;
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
  if (isBlank(logged)) return isBlank(stored) ? undefined : logged;
  const hasRunAhead = isClockAhead(stored, nowMs) && clockOf(logged) < clockOf(stored);
  if (!hasRunAhead && differences(stored, logged, policy).length === 0) return undefined;
  // Late events were admitted by the stored clock. Read at an earlier one, they could pass the cap.
  return withClock(logged, Math.min(clockOf(stored), nowMs), policy);
}
