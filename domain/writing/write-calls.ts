import type { FeedbackEvent } from '../gate/feedback-event';
import { GateOutcome } from '../gate/gate-outcome';
import type { Signal } from '../gate/signal';
import type { Unit } from '../ports/sql-access';
import { orRefusal, Refusal } from '../refusal';
import {
  gradeOn,
  usesOf,
  votesOf,
  type GradeCall,
  type Reaction,
  type TargetOutcome,
  type UseCall,
  type VoteCall,
} from '../requests/reactions';
import { requestNotFound, servesNotFound, type Served } from '../requests/request';
import { newExamples } from '../trust/example';
import { addRequests } from './add-requests';
import { foldEvents } from './fold-events';
import { Ledger } from './ledger';
import type { WriteCall } from './write-call';

/** What each kind of call is answered with. */
export interface Answers {
  record: GateOutcome[];
  grade: GateOutcome[];
  use: TargetOutcome[];
  vote: TargetOutcome[];
  serve: Served[];
}

export type Answer = Readonly<Answers[keyof Answers]> | Refusal;

/** The events that a call comes to, and how their outcomes become its answer. */
interface Plan {
  readonly events: readonly FeedbackEvent[];
  answer(outcomes: GateOutcome[]): Answer;
}

/** Writes the calls as one batch, in order. A call that is refused leaves the others as they are. */
export function writeCalls(unit: Unit, calls: readonly WriteCall[]): Promise<Answer[]> {
  if (!calls.every((call) => call.kind === 'record')) return writeWithRequests(unit, calls);
  return foldEvents(
    unit,
    calls.map(({ events }) => events),
  );
}

async function writeWithRequests(unit: Unit, calls: readonly WriteCall[]): Promise<Answer[]> {
  const served = await addRequests(
    unit,
    calls.filter((call) => call.kind === 'serve'),
  );
  const ledger = await Ledger.lock(
    unit,
    calls.filter((call) => call.kind === 'use' || call.kind === 'vote'),
    calls
      .filter((call) => call.kind === 'grade')
      .flatMap(({ namespace, grades }) => grades.map((each) => ({ namespace, ...each }))),
  );

  const plans = calls.map((call): Plan => {
    if (call.kind === 'record') return { events: call.events, answer: asGiven };
    if (call.kind === 'serve') return answered(served.shift()!);
    const plan = orRefusal(() =>
      call.kind === 'grade' ? gradePlan(call, ledger) : requestPlan(call, ledger),
    );
    return plan instanceof Refusal ? answered(plan) : plan;
  });
  const [openings, folded] = await Promise.all([
    unit.examples.openingsFor(ledger.requestRowIds),
    foldEvents(
      unit,
      plans.map(({ events }) => events),
    ),
  ]);
  const answers = folded.map((outcomes, index) =>
    outcomes instanceof Refusal ? outcomes : plans[index]!.answer(outcomes),
  );
  // Only the answers tell the ledger which serves have changed, so these two come after them.
  const examples = newExamples(openings, (rowId) => ledger.usedPositionsIn(rowId));
  await Promise.all([ledger.save(unit), unit.examples.add(examples)]);
  return answers;
}

const asGiven = (outcomes: GateOutcome[]) => outcomes;
const answered = (answer: Answer): Plan => ({ events: [], answer: () => answer });

function noteWritten(
  { serve, grade, click }: Reaction,
  outcome: GateOutcome,
  ledger: Ledger,
): void {
  if (outcome.kind === 'deduped' || !serve) return;
  if (grade) ledger.setGrade(serve, grade);
  if (click) ledger.markChanged(serve);
}

function requestPlan(call: UseCall | VoteCall, ledger: Ledger): Plan {
  const shown = ledger.find(call);
  if (!shown) throw requestNotFound(call);
  const reactions = call.kind === 'use' ? usesOf(call, shown) : votesOf(call, shown);
  // Set now, so that the same click later in this batch is a repeat.
  for (const { serve, click } of reactions) if (serve) serve.click = click ?? serve.click;
  return {
    events: reactions.filter(({ isRepeat }) => !isRepeat).map(({ event }) => event),
    answer(outcomes) {
      let next = 0;
      return reactions.map((reaction) => {
        const outcome = reaction.isRepeat ? GateOutcome.deduped() : outcomes[next++]!;
        noteWritten(reaction, outcome, ledger);
        const { targetId, signal } = reaction.event;
        return Object.assign(outcome, { targetId, signal: signal as Signal });
      });
    },
  };
}

/** Both sides share one cap, so folding in the scorer's order would let it pick the winners. */
function gradePlan(call: GradeCall, ledger: Ledger): Plan {
  const { namespace, grades } = call;
  const missing = new Set<string>();
  const inServedOrder = grades
    .flatMap(({ serveLedgerId, grade }, index) => {
      const found = ledger.findServe({ namespace, serveLedgerId });
      if (!found) missing.add(serveLedgerId);
      // A strong negative is for a person to give.
      const verdict = { grade, hasWeight: grade !== 'contradicted' };
      return found ? { index, ...gradeOn(found.request, found.serve, verdict, call) } : [];
    })
    .sort((a, b) => a.event.atMs - b.event.atMs || a.serve.rowId - b.serve.rowId);
  if (missing.size > 0) throw servesNotFound(namespace, [...missing]);
  return {
    events: inServedOrder.map(({ event }) => event),
    answer(outcomes) {
      const inGivenOrder = [...outcomes];
      inServedOrder.forEach((reaction, position) => {
        noteWritten(reaction, outcomes[position]!, ledger);
        inGivenOrder[reaction.index] = outcomes[position]!;
      });
      return inGivenOrder;
    },
  };
}
