import { isWriting, STALL_MS, type Mode } from '../../sql/driver';

/** In a write, each statement has to see what was committed while the unit waited for its locks. */
export function isolationOf(mode: Mode) {
  return mode === 'snapshot' ? 'repeatable read' : 'read committed';
}

/** For this transaction only: behind a pooler, the next may run on another server connection. */
export function localSettings(mode: Mode, waitMs: number): Record<string, string | number> {
  if (mode === 'setUp') return { lock_timeout: waitMs };
  return {
    lock_timeout: waitMs,
    // A plan made while a table was small would otherwise go on scanning it as it grows.
    enable_seqscan: 'off',
    // Without these two, the server would plan each batch anew, and now and then compile it.
    plan_cache_mode: 'force_generic_plan',
    jit: 'off',
    // If the connection stalls, the server lets go of the locks when we give up on it.
    ...(isWriting(mode) && { idle_in_transaction_session_timeout: STALL_MS }),
  };
}
