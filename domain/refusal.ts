import { FoldGateError, type ErrorCode } from './fold-gate-error';

/**
 * The error for which one call is not written. It is returned and not thrown, so that the rest of
 * the batch can commit.
 */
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
  return new FoldGateError(code, `${path}${field} ${problem}`, { index, field });
}
