import { nextFoldAt } from '../gate/admission';
import { massOf } from '../gate/evidence';
import type { ClampReason, LoggedKind } from '../gate/gate-outcome';
import { countsByKind, type KeyState } from '../gate/key-state';
import { capOf, type Policy } from '../gate/policy';
import { posteriorOf, type Posterior } from '../gate/posterior';
import { voteWeightOf, type VoteCounts } from '../gate/signal';
import type { Reasons } from '../ranking/reasons';
import type { ExplainedEvent } from './weightiest-events';

export interface Explanation {
  readonly posterior: Posterior;
  readonly prior: Policy['prior'];
  /** The explicit weight on each side, and the standing votes behind it. */
  readonly explicit: {
    readonly positive: number;
    readonly negative: number;
    readonly votes: VoteCounts;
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
  /** The key's log rows by outcome, and the clamped ones by reason. */
  readonly counts: Readonly<Record<LoggedKind, number>>;
  readonly clampedBy: Readonly<Record<ClampReason, number>>;
  /** When a new actor's click would next fold, in epoch milliseconds: now, if there is room. */
  readonly nextFoldAt: number;
  /** The same for an implicit negative. */
  readonly nextNegativeFoldAt: number;
  /** What `rank` gives for this target in the list `among`, with the same query or with none. */
  readonly reasons: Reasons;
  /** Its place in that list, from 1, and its place once the list is ranked, or `null` if it is hidden. */
  readonly basePosition: number;
  readonly position: number | null;
  /** Whether its votes for the query have their full force. */
  readonly areVotesConfirmed: boolean;
  /** The latest events, newest first. With a query, those that weigh most for it. */
  readonly events: ExplainedEvent[];
}

export type BetaQuantile = (probability: number, alpha: number, beta: number) => number;

export function explanationOf(
  {
    state,
    ...ranked
  }: { state: KeyState } & Pick<
    Explanation,
    'reasons' | 'events' | 'basePosition' | 'position' | 'areVotesConfirmed'
  >,
  nowMs: number,
  policy: Policy,
  quantile: BetaQuantile,
): Explanation {
  const posterior = posteriorOf(state, nowMs, policy);
  const { positive, negative, bare } = massOf(state, nowMs, policy);
  const { cap, actorShare, sideShare } = state.counts;
  return {
    posterior,
    prior: { ...policy.prior },
    explicit: { ...voteWeightOf(state.votes, policy), votes: { ...state.votes } },
    implicit: { positive, negative, bare, cap: capOf(policy) },
    interval: {
      low: quantile(0.05, posterior.alpha, posterior.beta),
      high: quantile(0.95, posterior.alpha, posterior.beta),
    },
    counts: countsByKind(state.counts),
    clampedBy: { cap, actorShare, sideShare },
    nextFoldAt: nextFoldAt('implicit_positive', state, nowMs, policy),
    nextNegativeFoldAt: nextFoldAt('implicit_negative', state, nowMs, policy),
    ...ranked,
  };
}
