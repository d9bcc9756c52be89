import { FoldGateError, type ErrorCode } from './fold-gate-error';

/** Why one call is not written. It is an answer, so that the calls beside it can still commit. */
export class Refusal {
  constructor(readonly error: unknown) {}
}

/** Runs a step that concerns one call, and that changes nothing if it throws. */
export function orRefusal<T>(step: () => T): T | Refusal {
  try {
    return step();
  } catch (error) {
    return new Refusal(error);
  }
}

/** `index` is the event's place in a list, if it had one. `problem` follows the field's name. */
export function refusedField(
  code: ErrorCode,
  index: number | undefined,
  field: string,
  problem: string,
): Error {
  const path = index === undefined ? '' : `events[${index}].`;
  // A stack from inside a batch says nothing of the caller, and costs as much to make as a write.
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return new FoldGateError(code, `${path}${field} ${problem}`, { index, field });
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
  }
}
