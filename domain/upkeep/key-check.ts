import { recounted, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { SidedMass } from '../gate/sided-mass';
import type { KeyRange, NamedKey } from '../ports/feedback-repositories';
import type { Readers } from '../ports/read-access';
import type { Job } from './job';
import type { KeyTally } from './tally';

/** A key, and the sum of its log at the moment when the key was read. */
export interface Counted {
  readonly key: NamedKey;
  readonly tally: KeyTally;
}

export interface KeyCheck extends Counted {
  /** The state that the key should have. Its votes are checked apart. */
  readonly expected: KeyState;
}

class HalfLifeChanged extends Error {}

/** Runs a job that adds up the log. If the half-life changes meanwhile, its sums are wrong, and it starts again. */
export async function underOneHalfLife<T>(job: Job, run: (policy: Policy) => Promise<T>) {
  for (;;) {
    const { policy } = await job.reads.read(({ settings }) => settings.get());
    try {
      return await run(policy);
    } catch (error) {
      if (!(error instanceof HalfLifeChanged)) throw error;
    }
  }
}

export function rangeOf(keys: readonly { keyId: number }[]): KeyRange {
  const keyIds = keys.map(({ keyId }) => keyId).sort((a, b) => a - b);
  return { after: keyIds[0]! - 1, through: keyIds.at(-1)! };
}

/** Runs in the transaction that read the keys. */
export async function checksOf(
  readers: Readers,
  counted: readonly Counted[],
  policy: Policy,
): Promise<KeyCheck[]> {
  if (counted.length === 0) return [];
  const [settings, remainders] = await Promise.all([
    readers.settings.get(),
    readers.remainders.of(counted.map(({ key }) => key.keyId)),
  ]);
  if (settings.policy.halfLifeMs !== policy.halfLifeMs) throw new HalfLifeChanged();
  return counted.map(({ key, tally }) => {
    const whole = { state: key.state, remainder: remainders.get(key.keyId) ?? SidedMass.EMPTY };
    return { key, tally, expected: recounted(tally.state, whole, policy) };
  });
}
