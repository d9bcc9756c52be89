export type ErrorCode =
  | 'INVALID_INPUT'
  | 'INVALID_CONFIG'
  | 'ID_CONFLICT'
  | 'NOT_FOUND'
  | 'BEFORE_RETENTION'
  | 'POLICY_MISMATCH'
  | 'SCHEMA_MISMATCH'
  | 'BUSY'
  | 'QUEUE_FULL'
  | 'CLOSED'
  | 'UNIT_SUSPENDED'
  | 'NESTED_UNIT'
  | 'COMMIT_UNKNOWN'
  | 'STORAGE';

interface ErrorDetails {
  retryable?: boolean;
  cause?: unknown;
  index?: number;
  field?: string;
  ids?: readonly string[];
  schemaVersion?: number;
}

export class FoldGateError extends Error {
  override readonly name = 'FoldGateError';
  /** Sending the same call again is safe and may succeed. */
  readonly retryable: boolean;
  /** The position of the item at fault, when the call took a list. */
  declare readonly index?: number;
  /** The name of the field at fault, if it is one field. */
  declare readonly field?: string;
  /** With `NOT_FOUND`: every id that was not found. */
  declare readonly ids?: readonly string[];
  /** With `SCHEMA_MISMATCH`: the version found, 0 where foldgate has stored nothing yet. */
  declare readonly schemaVersion?: number;

  constructor(
    readonly code: ErrorCode,
    message: string,
    { retryable, cause, ...details }: ErrorDetails = {},
  ) {
    super(message, cause === undefined ? undefined : { cause });
    this.retryable = retryable ?? (code === 'BUSY' || code === 'QUEUE_FULL');
    Object.assign(this, details);
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is FoldGateError {
  return error instanceof FoldGateError && error.code === code;
}
