import type { FeedbackEvent } from '../gate/feedback-event';
import type { GateOutcome } from '../gate/gate-outcome';
import { NO_PROFILE } from '../gate/key';
import type { Policy } from '../gate/policy';
import { ScorerClaim } from '../gate/scorer-claim';
import type { Unit } from '../ports/sql-access';
import { servesNotFound, type LedgerRow } from './serving';

export const GRADES = ['used', 'ignored', 'contradicted'] as const;
export type Grade = (typeof GRADES)[number];

export interface ScorerPass {
  readonly kind: 'pass';
  readonly namespace: string;
  readonly scorerRunId: string;
  readonly grades: readonly { readonly serveLedgerId: string; readonly grade: Grade }[];
  readonly receivedAtMs: number;
}

export interface GradedServe {
  /** Its position in the scorer's list. */
  readonly index: number;
  readonly serveSeq: number;
  readonly grade: Grade;
  readonly event: FeedbackEvent;
}

/** Locks the ledger rows of all passes, and turns each pass into events. */
export async function lockGraded(
  unit: Unit,
  passes: readonly ScorerPass[],
  policy: Policy,
): Promise<Map<ScorerPass, GradedServe[]>> {
  const graded = new Map<ScorerPass, GradedServe[]>();
  const rows = await unit.serves.lock(
    passes.flatMap(({ namespace, grades }) =>
      grades.map(({ serveLedgerId }) => ({ namespace, serveLedgerId })),
    ),
  );
  for (const pass of passes) {
    graded.set(pass, inServedOrder(pass, rows.splice(0, pass.grades.length), policy));
  }
  return graded;
}

/** Both signs share one budget, so folding in the scorer's order would let it pick the winners. */
function inServedOrder(
  pass: ScorerPass,
  rows: readonly (LedgerRow | undefined)[],
  policy: Policy,
): GradedServe[] {
  const missing = pass.grades.filter((_, index) => !rows[index]);
  if (missing.length > 0) {
    throw servesNotFound(pass.namespace, [...new Set(missing.map((each) => each.serveLedgerId))]);
  }
  return pass.grades
    .map(({ serveLedgerId, grade }, index): GradedServe => {
      const { seq, profileId, targetId, actorId, atMs } = rows[index]!;
      const event: FeedbackEvent = {
        namespace: pass.namespace,
        profileId: profileId ?? NO_PROFILE,
        targetId,
        signal: grade === 'used' ? 'implicit_positive' : 'implicit_negative',
        // A strong negative is for a person to give, and a profile is never guessed.
        mode: grade === 'contradicted' || profileId === undefined ? 'forcedZero' : 'nominal',
        weight: policy.implicitWeight,
        atMs,
        receivedAtMs: pass.receivedAtMs,
        actorId,
        claim: new ScorerClaim(pass.scorerRunId, serveLedgerId),
      };
      return { index, serveSeq: seq, grade, event };
    })
    .sort((a, b) => a.event.atMs - b.event.atMs || a.serveSeq - b.serveSeq);
}

export function inGivenOrder(
  graded: readonly GradedServe[],
  outcomes: readonly GateOutcome[],
): GateOutcome[] {
  const ordered = [...outcomes];
  graded.forEach(({ index }, position) => (ordered[index] = outcomes[position]!));
  return ordered;
}

/** Where several runs graded one serve, the ledger keeps the last. */
export function noteGrades(unit: Unit, graded: readonly GradedServe[]): Promise<void> {
  return unit.serves.setGrades(new Map(graded.map(({ serveSeq, grade }) => [serveSeq, grade])));
}
