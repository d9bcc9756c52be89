import { FoldGateError } from '../../../domain/fold-gate-error';
import {
  busy,
  commitUnknown,
  driverError,
  ROW_SECURITY_REMEDY,
  tablesMissing,
} from '../../sql/errors';

/** Lock timeout, deadlock, serialization failure, and an id or claim taken under another key's lock. */
const CONTENTION = new Set(['55P03', '40P01', '40001', '23505']);
const UNDEFINED_TABLE = '42P01';
const NO_TRANSACTION = '25P01';
const READ_ONLY = '25006';
const SQLSTATE = /^(?!E)[0-9A-Z]{5}$/;
/** Connection failures, server shutdown, and a transaction that the server gave up on. */
const DISCONNECTED = /^(08|57P0[1235]|25P03)/;
/** Out of disk, memory or connections, an I/O error, or a cancelled statement. */
const PASSING = /^(53|58030|57014)/;
/** Node's codes for a certificate that it refuses, and the driver's words for a server with no TLS. */
const TLS_MISTAKE = /CERT|^ERR_(TLS|SSL)_|^UNABLE_TO_VERIFY|does not support SSL/;

const POOLER = 'Behind PgBouncer, set max_prepared_statements above 0, or pass your own pool.';
const LOGIN = 'Check the user, the password, the database and the sslmode in the URL.';
const ENCODING = 'The database cannot hold this text. Use one whose encoding is UTF8.';
const REMEDIES: [RegExp, string][] = [
  [/^(42P05|26000)/, POOLER],
  [/^(22P05|22021)/, ENCODING],
  [/^42P03/, 'An earlier write in this transaction was cut short. Roll it back, and begin again.'],
  [/^(28|3D000)/, LOGIN],
  [/^42501.*row-level security/, ROW_SECURITY_REMEDY],
  [
    /^42501/,
    'The role needs usage on the schema and its sequences, and select, insert, update and delete on the tables. A copy also needs update on the sequences.',
  ],
];

function isDisconnected(error: unknown): boolean {
  const { code } = driverError(error);
  return !SQLSTATE.test(code) || DISCONNECTED.test(code);
}

/** Whether the server may have run statements whose answers never arrived. */
export function mayHaveGoneOn(error: unknown): boolean {
  return isDisconnected(error) || (error as { severity?: string }).severity === 'PANIC';
}

/** After a failover, a connection to the old primary stays read-only for as long as it lasts. */
export function isServerLost(error: unknown): boolean {
  return isDisconnected(error) || driverError(error).code === READ_ONLY;
}

export function explain(error: unknown, wasCommitting = false): FoldGateError {
  if (error instanceof FoldGateError) return error;
  const { code, message } = driverError(error);
  // The driver's own error can hold its client, and with it the password.
  const cause = Object.assign(new Error(message), { code });
  const failed = (remedy: string, retryable: boolean) =>
    new FoldGateError('STORAGE', `PostgreSQL failed: ${message}. ${remedy}`, { cause, retryable });

  if (CONTENTION.has(code)) return busy(message, cause);
  // Only a conflict or a broken constraint is sure to have come before the commit was written.
  if (wasCommitting && !/^(23|P0)/.test(code)) return commitUnknown(message, cause);
  if (code === NO_TRANSACTION) {
    const problem = 'within() needs a client that is inside a transaction. Begin one first.';
    return new FoldGateError('INVALID_INPUT', problem, { cause });
  }
  if (code === UNDEFINED_TABLE) return tablesMissing(cause);
  if (TLS_MISTAKE.test(code || message))
    return failed("Check sslmode and sslrootcert in the URL, and the server's certificate.", false);
  // The driver finds this out by itself, so it has no code.
  if (message.startsWith('SASL:')) return failed(LOGIN, false);
  if (isServerLost(error) || PASSING.test(code))
    return failed('Check that the server is up and can write, and try again.', true);
  return failed(
    REMEDIES.find(([codes]) => codes.test(code + message))?.[1] ?? 'See the cause.',
    false,
  );
}
