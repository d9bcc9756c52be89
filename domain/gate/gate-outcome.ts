export const LOGGED_KINDS = ['folded', 'clamped', 'forcedZero', 'superseded'] as const;
export type LoggedKind = (typeof LOGGED_KINDS)[number];

export const CLAMP_REASONS = ['cap', 'actorShare', 'sideShare'] as const;
export type ClampReason = (typeof CLAMP_REASONS)[number];

/** What the gate decided for an implicit event. */
export interface GateNumbers {
  readonly kind: 'folded' | 'clamped' | 'forcedZero';
  /** Only when it was clamped. */
  readonly reason?: ClampReason;
  readonly effectiveWeight: number;
  readonly massBefore: number;
  readonly massAfter: number;
}

/** What became of an explicit event, which never meets the gate. */
export interface VoteNumbers {
  readonly kind: 'folded' | 'superseded' | 'forcedZero';
  readonly reason?: undefined;
  readonly effectiveWeight: number;
  readonly massBefore?: undefined;
  readonly massAfter?: undefined;
}

export type Verdict = GateNumbers | VoteNumbers;

/** The answer to every write. `eventId` is absent only where nothing was logged. */
export type GateOutcome = (Verdict & { readonly eventId?: string }) | { readonly kind: 'deduped' };

export const GateOutcome = {
  deduped: (): GateOutcome => ({ kind: 'deduped' }),

  logged: (verdict: Verdict, eventId: number): GateOutcome => ({
    eventId: String(eventId),
    ...verdict,
  }),
};
