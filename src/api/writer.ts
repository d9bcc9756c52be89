import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import type { GateOutcome } from '../../domain/gate/gate-outcome';
import type { Blocked, SqlAccess, Unit } from '../../domain/ports/sql-access';
import { Refusal } from '../../domain/refusal';
import type { TargetOutcome } from '../../domain/requests/reactions';
import { isRepeatable, loadOf, type WriteCall } from '../../domain/writing/write-call';
import { writeCalls, type Answer, type Answers } from '../../domain/writing/write-calls';

/** Hands each write to the `SqlAccess` port, as a unit that may be shared with other callers. */
export class Writer {
  constructor(
    private readonly access: SqlAccess,
    private readonly onOutcomes?: (outcomes: readonly GateOutcome[]) => void,
  ) {}

  write<Call extends WriteCall>(call: Call): Promise<Answers[Call['kind']]> {
    const { size, bytes } = loadOf(call);
    if (size === 0) return Promise.resolve([]);
    const work = (unit: Unit) => writeCalls(unit, [call]).then(first);
    const batchable = { work, call, size, bytes, sizeOf, runTogether: writeCalls };
    const answer = this.access.atomicUnit(work, batchable);
    // No callback below may refer to `call`. It would stay in memory, and a flood of refused calls
    // would fill the heap.
    const onAnswer = call.kind === 'serve' ? unlessRefused : this.observed;
    return answer.then(onAnswer, isRepeatable(call) ? asRetryable : undefined) as Promise<never>;
  }

  /** Writes the calls in one unit of their own. A refused one is answered with its `Refusal`. */
  async writeTogether(calls: readonly WriteCall[]): Promise<Answer[]> {
    const answers = (await this.access.atomicUnit((unit) => writeCalls(unit, calls))) as Answer[];
    for (const [index, answer] of answers.entries())
      if (calls[index]!.kind !== 'serve' && !(answer instanceof Refusal)) this.observed(answer);
    return answers;
  }

  private readonly observed = (answer: Answer) => {
    const outcomes = unlessRefused(answer);
    const ofEvents = this.onOutcomes ? (outcomes as TargetOutcome[]).filter(isOfEvent) : [];
    if (ofEvents.length > 0) this.onOutcomes?.(ofEvents);
    return outcomes;
  };
}

/** Without contention, no call is blocked. */
const first = (answers: (Answer | Blocked)[]) => answers[0] as Answer;
const isOfEvent = (outcome: TargetOutcome) => outcome.kind !== 'notShown';
const sizeOf = (answer: Answer) =>
  answer instanceof Refusal ? 0 : (answer as TargetOutcome[]).filter(isOfEvent).length;

function unlessRefused(answer: Answer) {
  if (answer instanceof Refusal) throw answer.error;
  return answer;
}

function asRetryable(error: unknown): never {
  if (!hasCode(error, 'COMMIT_UNKNOWN')) throw error;
  throw new FoldGateError(error.code, error.message, { cause: error.cause, retryable: true });
}
