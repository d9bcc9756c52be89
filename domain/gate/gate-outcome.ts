export const LOGGED_KINDS = ['folded', 'clamped', 'forcedZero', 'superseded'] as const;
export type LoggedKind = (typeof LOGGED_KINDS)[number];

/** What the gate decided for an implicit event. */
export interface GateNumbers {
  readonly kind: 'folded' | 'clamped' | 'forcedZero';
  readonly effectiveWeight: number;
  readonly massBefore: number;
  readonly massAfter: number;
}

/** What became of an explicit event, which never meets the gate. */
export interface VoteNumbers {
  readonly kind: 'folded' | 'superseded';
  readonly effectiveWeight: number;
  readonly massBefore?: undefined;
  readonly massAfter?: undefined;
}

export type Verdict = GateNumbers | VoteNumbers;

/** The answer to every write. `eventId` is absent only where nothing was logged. */
export type GateOutcome = (Verdict & { readonly eventId?: string }) | { readonly kind: 'deduped' };

export const GateOutcome = {
  deduped: (): GateOutcome => ({ kind: 'deduped' }),

  logged: (verdict: Verdict, seq: number): Verdict & { readonly eventId: string } =>
    Object.assign(verdict, { eventId: String(seq) }),
};
