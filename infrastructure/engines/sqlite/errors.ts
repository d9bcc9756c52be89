import { FoldGateError } from '../../../domain/fold-gate-error';
import { busy, commitUnknown, driverError, tablesMissing } from '../../sql/errors';

const REMEDIES: Record<string, string> = {
  SQLITE_NOTADB: 'Check the path: it must name a SQLite database or a new file.',
  SQLITE_CANTOPEN: 'Check the path and its permissions.',
  SQLITE_READONLY: 'Give this process write access to the file and its folder.',
  SQLITE_FULL: 'Free some space, or prune.',
  SQLITE_CORRUPT: 'Restore it from a backup.',
};

export function explain(cause: unknown, wasCommitting = false): FoldGateError {
  if (cause instanceof FoldGateError) return cause;
  const { code, message } = driverError(cause);
  const kind = /^SQLITE_[A-Z]+/.exec(code)?.[0] ?? '';

  if (kind === 'SQLITE_BUSY' || code === 'SQLITE_PROTOCOL') return busy(message, cause);
  if (message.includes('no such table: foldgate_')) return tablesMissing(cause);
  // The commit record may have reached the disk before the error.
  if (wasCommitting && kind === 'SQLITE_IOERR') return commitUnknown(message, cause);
  return new FoldGateError(
    'STORAGE',
    `SQLite failed: ${message}. ${REMEDIES[kind] ?? 'See the cause.'}`,
    {
      cause,
      retryable: kind === 'SQLITE_FULL' || kind === 'SQLITE_IOERR',
    },
  );
}
