import type { Policy } from './policy';

export const IMPLICIT_SIGNALS = ['implicit_positive', 'implicit_negative'] as const;
export const VOTE_SIGNALS = ['explicit_positive', 'explicit_negative', 'correction'] as const;
export const SIGNALS = [...IMPLICIT_SIGNALS, ...VOTE_SIGNALS, 'retraction'] as const;

export type ImplicitSignal = (typeof IMPLICIT_SIGNALS)[number];
export type VoteSignal = (typeof VOTE_SIGNALS)[number];
export type Signal = (typeof SIGNALS)[number];
/** Only `move` and `reset` write `'reset'`. It is the last row of a key that they retire. */
export type LoggedSignal = Signal | 'reset';

export function isImplicit(signal: LoggedSignal): signal is ImplicitSignal {
  return signal === 'implicit_positive' || signal === 'implicit_negative';
}

export function weightOf(signal: LoggedSignal, policy: Policy): number {
  if (isImplicit(signal)) return policy.implicitWeight;
  if (!isVote(signal)) return 0;
  return signal === 'correction' ? policy.correctionWeight : policy.explicitWeight;
}

export function isVote(signal: LoggedSignal | undefined): signal is VoteSignal {
  return (
    signal === 'explicit_positive' || signal === 'explicit_negative' || signal === 'correction'
  );
}

export type Side = 'positive' | 'negative';

export function sideOf(signal: LoggedSignal): Side {
  return signal === 'implicit_positive' || signal === 'explicit_positive' ? 'positive' : 'negative';
}

export function signOf(signal: LoggedSignal): 1 | -1 {
  return sideOf(signal) === 'positive' ? 1 : -1;
}

/** Counts rather than weights, so that replacing a vote leaves no rounding behind. */
export type VoteCounts = Readonly<Record<VoteSignal, number>>;

export const NO_VOTES: VoteCounts = { explicit_positive: 0, explicit_negative: 0, correction: 0 };

export function withVote(
  votes: VoteCounts,
  signal: LoggedSignal | undefined,
  sign: 1 | -1,
): VoteCounts {
  return isVote(signal) ? { ...votes, [signal]: votes[signal] + sign } : votes;
}

export function hasVotes(votes: VoteCounts): boolean {
  return VOTE_SIGNALS.some((signal) => votes[signal] !== 0);
}

export function voteWeightOf(votes: VoteCounts, policy: Policy): Record<Side, number> {
  return {
    positive: votes.explicit_positive * policy.explicitWeight,
    negative:
      votes.explicit_negative * policy.explicitWeight + votes.correction * policy.correctionWeight,
  };
}
