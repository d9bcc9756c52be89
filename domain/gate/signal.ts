import type { Policy } from './policy';

export const IMPLICIT_SIGNALS = ['implicit_positive', 'implicit_negative'] as const;
export const VOTE_SIGNALS = ['explicit_positive', 'explicit_negative', 'correction'] as const;
export const SIGNALS = [...IMPLICIT_SIGNALS, ...VOTE_SIGNALS, 'retraction'] as const;

export type ImplicitSignal = (typeof IMPLICIT_SIGNALS)[number];
export type VoteSignal = (typeof VOTE_SIGNALS)[number];
export type Signal = (typeof SIGNALS)[number];

export function isImplicit(signal: Signal): signal is ImplicitSignal {
  return signal === 'implicit_positive' || signal === 'implicit_negative';
}

export function weightOf(signal: Signal, policy: Policy): number {
  if (isImplicit(signal)) return policy.implicitWeight;
  if (signal === 'retraction') return 0;
  return signal === 'correction' ? policy.correctionWeight : policy.explicitWeight;
}
