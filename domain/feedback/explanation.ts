import { gateDecision, TOLERANCE } from '../gate/gate-decision';
import { massOf, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { LoggedEvent } from './logged-event';
import { explicitWeightOf, posteriorOf, type Posterior } from './posterior';

export interface Explanation {
  readonly posterior: Posterior;
  readonly prior: Policy['prior'];
  /** The explicit weight on each side, and the standing votes behind it. */
  readonly explicit: {
    readonly positive: number;
    readonly negative: number;
    readonly votes: KeyState['votes'];
  };
  /** The decayed implicit weight. `bare` came from `applyFoldGate` and is on neither side. */
  readonly implicit: {
    readonly positive: number;
    readonly negative: number;
    readonly bare: number;
    readonly cap: number;
  };
  /** The central 90% credible interval of the posterior. */
  readonly interval: { readonly low: number; readonly high: number };
  /** The key's log rows by outcome. */
  readonly counts: KeyState['counts'];
  /** When an implicit event would next fold, in epoch milliseconds: now, if there is room. */
  readonly nextFoldAt: number;
  /** The latest events, newest first. */
  readonly events: LoggedEvent[];
}

export type BetaQuantile = (probability: number, alpha: number, beta: number) => number;

export function explanationOf(
  { state, events }: { state: KeyState; events: LoggedEvent[] },
  nowMs: number,
  policy: Policy,
  quantile: BetaQuantile,
): Explanation {
  const posterior = posteriorOf(state, nowMs, policy);
  const { positive, negative, bare } = massOf(state, nowMs, policy);
  return {
    posterior,
    prior: { ...policy.prior },
    explicit: { ...explicitWeightOf(state, policy), votes: { ...state.votes } },
    implicit: { positive, negative, bare, cap: policy.explicitWeight },
    interval: {
      low: quantile(0.05, posterior.alpha, posterior.beta),
      high: quantile(0.95, posterior.alpha, posterior.beta),
    },
    counts: { ...state.counts },
    nextFoldAt: nextFoldAt(state, nowMs, policy),
    events,
  };
}

function nextFoldAt(state: KeyState, nowMs: number, policy: Policy): number {
  const { implicitWeight, explicitWeight: cap, halfLifeMs } = policy;
  const { total, atMs } = massOf(state, nowMs, policy);
  if (gateDecision(total, implicitWeight, cap).kind === 'folded') return nowMs;
  return atMs + Math.ceil(halfLifeMs * Math.log2(total / (cap + TOLERANCE - implicitWeight)));
}
