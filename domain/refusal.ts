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

/** A stack from inside a batch says nothing of the caller, and costs as much to make as a write. */
export function withoutStack(makeError: () => Error): Error {
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return makeError();
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
  }
}
