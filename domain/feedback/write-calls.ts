import type { FeedbackEvent } from '../gate/feedback-event';
import type { GateOutcome } from '../gate/gate-outcome';
import type { Policy } from '../gate/policy';
import type { Unit } from '../ports/sql-access';
import {
  inGivenOrder,
  lockGraded,
  noteGrades,
  type GradedServe,
  type ScorerPass,
} from '../serves/grading';
import { addServings, type Serving } from '../serves/serving';
import { foldEvents } from './fold-events';

/** One caller's write. All three kinds mix in a unit, so mixed traffic still shares its commits. */
export type WriteCall =
  { readonly kind: 'events'; readonly events: readonly FeedbackEvent[] } | ScorerPass | Serving;

export function sizeOf(call: WriteCall): number {
  if (call.kind === 'events') return call.events.length;
  return call.kind === 'pass' ? call.grades.length : call.serves.length;
}

/** Whether sending the call twice has the same effect as sending it once. */
export function isRepeatable(call: WriteCall): boolean {
  if (call.kind !== 'events') return call.kind === 'pass';
  return call.events.every((event) => event.id !== undefined || event.claim !== undefined);
}

/** Writes the calls as one batch, in order, and gives each its own outcomes. */
export async function writeCalls(
  unit: Unit,
  calls: readonly WriteCall[],
  policy: Policy,
): Promise<GateOutcome[][]> {
  const servings = calls.filter((call) => call.kind === 'serving');
  const passes = calls.filter((call) => call.kind === 'pass');
  if (servings.length > 0) await addServings(unit, servings);
  const graded = passes.length > 0 ? await lockGraded(unit, passes, policy) : undefined;

  const events: FeedbackEvent[] = [];
  const starts = calls.map((call) => {
    const start = events.length;
    if (call.kind === 'events') events.push(...call.events);
    if (call.kind === 'pass') events.push(...graded!.get(call)!.map((grade) => grade.event));
    return start;
  });
  const outcomes = await foldEvents(unit, events, policy);

  const accepted: GradedServe[] = [];
  const answers = calls.map((call, index) => {
    const own = outcomes.slice(starts[index], starts[index + 1]);
    if (call.kind !== 'pass') return own;
    const grades = graded!.get(call)!;
    accepted.push(...grades.filter((_, position) => own[position]!.kind !== 'deduped'));
    return inGivenOrder(grades, own);
  });
  if (accepted.length > 0) await noteGrades(unit, accepted);
  return answers;
}
