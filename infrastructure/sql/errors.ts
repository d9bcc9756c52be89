import { FoldGateError } from '../../domain/fold-gate-error';

/** Read by shape: under Jest, a driver's errors come from another realm and fail `instanceof`. */
export function driverError(error: unknown): { code: string; message: string } {
  const { code, message } = Object(error) as Record<string, unknown>;
  const known = typeof code === 'string' ? code : '';
  return {
    code: known,
    message: typeof message === 'string' && message ? message : known || 'unknown error',
  };
}

export function busy(what: string, cause?: unknown): FoldGateError {
  return new FoldGateError(
    'BUSY',
    `The database is busy (${what}), and nothing was written. Try again. From inside your own transaction, call gate.within(trx), and retry that whole transaction.`,
    { cause },
  );
}

export function commitUnknown(what: string, cause: unknown): FoldGateError {
  return new FoldGateError(
    'COMMIT_UNKNOWN',
    `The commit may or may not have happened (${what}). Events with an id or a claim are safe to send again.`,
    { cause },
  );
}

export function tablesMissing(cause?: unknown): FoldGateError {
  return new FoldGateError(
    'SCHEMA_MISMATCH',
    'The database has no foldgate tables. Check that it is the right one, or create them with `foldgate migrate`.',
    { cause, schemaVersion: 0 },
  );
}

/** Shaped like a driver's own error, so that the engine explains it as a lost connection. */
export function stalled(silenceMs: number): Error {
  const message = `the connection gave no answer for ${silenceMs / 1000} s`;
  return Object.assign(new Error(message), { code: 'ETIMEDOUT' });
}

export function closed(): FoldGateError {
  return new FoldGateError('CLOSED', 'The gate is closed. Create a new one.');
}

export const ROW_SECURITY_REMEDY =
  'foldgate must see all of its rows. Turn row-level security off for its tables, or use their owner or a role with BYPASSRLS.';

export function rowsHidden(): FoldGateError {
  return new FoldGateError(
    'STORAGE',
    `Rows of foldgate's tables are missing or hidden, and nothing was changed. ${ROW_SECURITY_REMEDY}`,
  );
}

/** For a statement that always gives a row. */
export function onlyRow<Row>([row]: readonly Row[]): Row {
  if (row === undefined) throw rowsHidden();
  return row;
}
