import type { FeedbackEvent } from '../gate/feedback-event';
import { GateOutcome } from '../gate/gate-outcome';
import type { Signal } from '../gate/signal';
import type { Blocked, Contention, Unit } from '../ports/sql-access';
import { orRefusal, Refusal } from '../refusal';
import {
  gradeOn,
  isNews,
  isOverruled,
  notShownIn,
  usesOf,
  votesOf,
  type GradeCall,
  type Reaction,
  type TargetOutcome,
} from '../requests/reactions';
import { requestIdentity, requestNotFound, servesNotFound } from '../requests/request';
import type { Served } from '../requests/serve-id';
import { hourOf, newExamples, withoutSpentFeatures } from '../trust/example';
import { addRequests } from './add-requests';
import { foldEvents, type FoldCall } from './fold-events';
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

/** The events that a call may come to, and how it is answered when its turn comes. */
interface Plan {
  readonly events: readonly FeedbackEvent[];
  answer(fold: FoldCall): Answer | Blocked;
}

/**
 * Writes the calls as one batch. Each is answered as if it had been written alone, after those before it.
 *
 * Three orders matter:
 * 1. Serves are stored first, so that a reaction finds a request that came earlier in the batch.
 * 2. Requests are locked before keys, and each statement locks in sorted order. That makes a deadlock
 *    rare. It ends in a lock timeout, and the unit runs again.
 * 3. The ledger is saved after the answers, because only an event that was written changes its serve.
 */
export async function writeCalls(
  unit: Unit,
  calls: readonly WriteCall[],
  contention?: Contention,
): Promise<(Answer | Blocked)[]> {
  if (calls.every((call) => call.kind === 'record')) {
    const events = calls.map((call) => call.events);
    return foldEvents(unit, events, (fold) => fold(), contention);
  }

  const { served, added } = await addRequests(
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
    if (call.kind === 'record') return { events: call.events, answer: (fold) => fold() };
    if (call.kind === 'serve') {
      // A reaction may not find a request that is served after it. Only such requests stay in `added`.
      if (added.get(requestIdentity(call)) === call) added.delete(requestIdentity(call));
      return answered(served.get(call)!);
    }
    const plan = orRefusal(() => {
      if (call.kind === 'grade') return gradePlan(call, ledger);
      const request = ledger.find(call);
      if (!request || added.has(requestIdentity(call))) throw requestNotFound(call);
      const notShown = notShownIn(call, request);
      return requestPlan(
        call.kind === 'use' ? usesOf(call, request) : votesOf(call, request),
        notShown,
        ledger,
      );
    });
    return plan instanceof Refusal ? answered(plan) : plan;
  });
  const events = plans.map((plan) => plan.events);
  const hours = ledger.requests.flatMap((request) => hourOf(request) ?? []);
  const [states, sightings, answers] = await Promise.all([
    unit.examples.statesOf(hours),
    unit.memories.sightingsOf(hours),
    foldEvents(unit, events, (fold, index) => plans[index]!.answer(fold), contention),
  ]);
  const changed = ledger.changed();
  await Promise.all([
    unit.requests.save(changed.map(withoutSpentFeatures)),
    unit.examples.add(newExamples(changed, states, sightings)),
  ]);
  return answers;
}

const answered = (answer: Answer): Plan => ({ events: [], answer: () => answer });

function requestPlan(
  reactions: readonly Reaction[],
  notShown: TargetOutcome[],
  ledger: Ledger,
): Plan {
  const isNew = (reaction: Reaction) => isNews(reaction, ledger.clickOn(reaction));
  const planned = reactions.filter(isNew);
  return {
    events: planned.map(({ event }) => event),
    answer(fold) {
      // An earlier call in the batch may have made the same click since.
      const outcomes = fold((position) => isNew(planned[position]!));
      if (!Array.isArray(outcomes)) return outcomes;
      let next = 0;
      return reactions
        .filter((reaction) => !isOverruled(reaction, ledger.clickOn(reaction)))
        .map((reaction): TargetOutcome => {
          const outcome = isNew(reaction) ? outcomes[next++]! : GateOutcome.deduped();
          if (outcome.kind !== 'deduped') ledger.note(reaction);
          const { targetId, signal } = reaction.event;
          return { targetId, signal: signal as Signal, ...outcome };
        })
        .concat(notShown);
    },
  };
}

/**
 * Grades fold in the order served. In the scorer's order, the scorer would decide which of them fit
 * under the cap.
 */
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
    .sort(
      (a, b) =>
        a.event.atMs - b.event.atMs ||
        a.event.requestRowId! - b.event.requestRowId! ||
        a.position! - b.position!,
    );
  if (missing.size > 0) throw servesNotFound(namespace, [...missing]);
  return {
    events: inServedOrder.map(({ event }) => event),
    answer(fold) {
      const outcomes = fold();
      if (!Array.isArray(outcomes)) return outcomes;
      const inGivenOrder = [...outcomes];
      inServedOrder.forEach((reaction, position) => {
        if (outcomes[position]!.kind !== 'deduped') ledger.note(reaction);
        inGivenOrder[reaction.index] = outcomes[position]!;
      });
      return inGivenOrder;
    },
  };
}
