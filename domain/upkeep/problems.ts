import { clockOf, massOf } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import { CLAMP_REASONS } from '../gate/gate-outcome';
import type { KeyState, RowCounts } from '../gate/key-state';
import type { MassAccumulator } from '../gate/mass-accumulator';
import { capOf, type Policy } from '../gate/policy';
import { VOTE_SIGNALS, type VoteCounts } from '../gate/signal';
import { MAX_CLOCK_SKEW_MS } from '../limits';

export interface Finding {
  readonly kind:
    'stateDiffers' | 'countDiffers' | 'overCap' | 'clockAhead' | 'keyMissing' | 'linkBroken';
  readonly message: string;
}

function difference(
  kind: Finding['kind'],
  what: string,
  found: number,
  expected: number,
): Finding[] {
  // Written so that a stored NaN differs too.
  const isSame = Math.abs(found - expected) <= TOLERANCE * Math.max(1, expected);
  return isSame ? [] : [{ kind, message: `${what} is ${found}, but the log gives ${expected}` }];
}

export function countDifferences(stored: KeyState, logged: KeyState): Finding[] {
  return (Object.keys(logged.counts) as (keyof RowCounts)[]).flatMap((name) => {
    const isReason = (CLAMP_REASONS as readonly string[]).includes(name);
    const what = isReason ? `the count of rows clamped by ${name}` : `the count of ${name} rows`;
    return difference('countDiffers', what, stored.counts[name], logged.counts[name]);
  });
}

export function massDifferences(stored: KeyState, logged: KeyState, policy: Policy): Finding[] {
  const compare = (what: string, found: MassAccumulator, expected: MassAccumulator) => {
    // The stored clock may be the later one: erasing the newest row does not turn it back.
    const atMs = Math.max(found.clockMs, expected.clockMs);
    return difference(
      'stateDiffers',
      what,
      found.massAt(atMs, policy),
      expected.massAt(atMs, policy),
    );
  };
  return (['positive', 'negative'] as const).flatMap((side) => {
    const [found, expected] = [stored.implicit[side], logged.implicit[side]];
    const findings = compare(`the ${side} mass`, found, expected);
    if (findings.length === 0)
      findings.push(
        ...compare(`the ${side} mass with no query`, stored.general[side], logged.general[side]),
      );
    if (found.clockMs < expected.clockMs) {
      const message = `the ${side} clock is ${expected.clockMs - found.clockMs} ms behind the log`;
      findings.push({ kind: 'stateDiffers', message });
    }
    return findings;
  });
}

export function voteDifferences(stored: VoteCounts, logged: VoteCounts): Finding[] {
  return VOTE_SIGNALS.flatMap((signal) =>
    difference('stateDiffers', `the count of ${signal} votes`, stored[signal], logged[signal]),
  );
}

/** Where a stored state is not what its log adds up to. */
export function differences(stored: KeyState, logged: KeyState, policy: Policy): Finding[] {
  const findings = [
    ...countDifferences(stored, logged),
    ...massDifferences(stored, logged, policy),
  ];
  // The log itself may hold more than the cap, after a change of policy or a wrong clock.
  const { total, scale } = massOf(stored, 0, policy);
  if (scale < 1 && findings.length > 0 && massOf(logged, 0, policy).scale === 1) {
    const message = `the mass is ${total / scale}, above the cap of ${capOf(policy)}`;
    findings.push({ kind: 'overCap', message });
  }
  return findings;
}

export function clockProblems(state: KeyState, nowMs: number): Finding[] {
  const aheadMs = clockOf(state) - nowMs;
  if (aheadMs <= MAX_CLOCK_SKEW_MS) return [];
  return [
    { kind: 'clockAhead', message: `the clock is ${Math.round(aheadMs / 60_000)} minutes ahead` },
  ];
}
