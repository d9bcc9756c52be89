import { FoldGateError } from '../../../domain/fold-gate-error';
import { busy, commitUnknown, driverError, tablesMissing } from '../driver-errors';

/** Lock timeout, deadlock, serialization failure, and an id or claim taken under another key's lock. */
const CONTENTION = new Set(['55P03', '40P01', '40001', '23505']);
const UNDEFINED_TABLE = '42P01';
const SQLSTATE = /^(?!E)[0-9A-Z]{5}$/;
/** Connection failures and server shutdown. */
const DISCONNECTED = /^(08|57P0[1235])/;
/** Out of disk, memory or connections, a cancelled statement, or a standby not yet promoted. */
const PASSING = /^(53|57014|25006)/;

export function explain(error: unknown, wasCommitting = false): FoldGateError {
  if (error instanceof FoldGateError) return error;
  const { code, message } = driverError(error);
  // The driver's own error can hold its client, and with it the password.
  const cause = Object.assign(new Error(message), { code });

  if (CONTENTION.has(code)) return busy(message, cause);
  if (code === UNDEFINED_TABLE) return tablesMissing(cause);
  const isDisconnected = !SQLSTATE.test(code) || DISCONNECTED.test(code);
  if (isDisconnected && wasCommitting) return commitUnknown(message, cause);
  const retryable = isDisconnected || PASSING.test(code);
  const remedy = retryable
    ? 'Check that the server is up, and try again.'
    : "Check the URL and the role's rights.";
  return new FoldGateError('STORAGE', `PostgreSQL failed: ${message}. ${remedy}`, {
    cause,
    retryable,
  });
}
