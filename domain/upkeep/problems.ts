import { clockOf, massOf } from '../gate/evidence';
import { TOLERANCE } from '../gate/gate-decision';
import { CLAMP_REASONS, LOGGED_KINDS } from '../gate/gate-outcome';
import type { KeyState } from '../gate/key-state';
import { capOf, type Policy } from '../gate/policy';
import { VOTE_SIGNALS } from '../gate/signal';
import { MAX_CLOCK_SKEW_MS } from '../limits';

export interface Finding {
  readonly kind:
    'stateDiffers' | 'countDiffers' | 'overCap' | 'clockAhead' | 'keyMissing' | 'linkBroken';
  readonly message: string;
}

/** Where a stored state is not what its log adds up to. */
export function differences(stored: KeyState, logged: KeyState, policy: Policy): Finding[] {
  const findings: Finding[] = [];
  const compare = (kind: Finding['kind'], what: string, found: number, expected: number) => {
    // Written so that a stored NaN differs too.
    if (!(Math.abs(found - expected) <= TOLERANCE * Math.max(1, expected))) {
      findings.push({ kind, message: `${what} is ${found}, but the log gives ${expected}` });
    }
  };

  for (const kind of LOGGED_KINDS.filter((each) => each !== 'clamped')) {
    compare('countDiffers', `the count of ${kind} rows`, stored.counts[kind], logged.counts[kind]);
  }
  for (const reason of CLAMP_REASONS) {
    const what = `the count of rows clamped by ${reason}`;
    compare('countDiffers', what, stored.counts[reason], logged.counts[reason]);
  }
  for (const signal of VOTE_SIGNALS) {
    compare(
      'stateDiffers',
      `the count of ${signal} votes`,
      stored.votes[signal],
      logged.votes[signal],
    );
  }
  for (const side of ['positive', 'negative'] as const) {
    const [found, expected] = [stored.implicit[side], logged.implicit[side]];
    // The stored clock may be the later one: erasing the newest row does not turn it back.
    const atMs = Math.max(found.clockMs, expected.clockMs);
    compare(
      'stateDiffers',
      `the ${side} mass`,
      found.massAt(atMs, policy),
      expected.massAt(atMs, policy),
    );
    if (found.clockMs < expected.clockMs) {
      const message = `the ${side} clock is ${expected.clockMs - found.clockMs} ms behind the log`;
      findings.push({ kind: 'stateDiffers', message });
    }
  }
  return findings;
}

export function isClockAhead(state: KeyState, nowMs: number): boolean {
  return clockOf(state) > nowMs + MAX_CLOCK_SKEW_MS;
}

/** Where a state breaks a rule, whatever the log says. */
export function violations(state: KeyState, nowMs: number, policy: Policy): Finding[] {
  const findings: Finding[] = [];
  const { total, atMs } = massOf(state, 0, policy);
  // Twice the tolerance: once for the gate's own, once for rounding in this sum.
  if (total > capOf(policy) + 2 * TOLERANCE) {
    const message = `the mass is ${total}, above the cap of ${capOf(policy)}`;
    findings.push({ kind: 'overCap', message });
  }
  if (isClockAhead(state, nowMs)) {
    const message = `the clock is ${Math.round((atMs - nowMs) / 60_000)} minutes ahead`;
    findings.push({ kind: 'clockAhead', message });
  }
  return findings;
}
