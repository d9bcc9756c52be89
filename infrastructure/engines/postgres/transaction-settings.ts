import { isWriting, STALL_MS, type BoundSql, type Durability, type Mode } from '../../sql/driver';

/** In a write, each statement has to see what was committed while the unit waited for its locks. */
export function isolationOf(mode: Mode) {
  return mode === 'snapshot' ? 'repeatable read' : 'read committed';
}

const COMMIT_LEVELS: Record<Durability, string> = {
  // The server's own level may also wait for replicas, so it is kept unless it is not durable.
  full: "coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on')",
  normal: "'off'",
};

const texts = new Map<string, string>();

/** For this transaction only: behind a pooler, the next may run on another server connection. */
export function localSettings(mode: Mode, waitMs: number, durability?: Durability): BoundSql {
  const kind = `${mode} ${durability}`;
  if (!texts.has(kind)) texts.set(kind, textOf(mode, durability));
  return { text: texts.get(kind)!, runs: [[String(waitMs)]] };
}

function textOf(mode: Mode, durability?: Durability): string {
  const settings = {
    lock_timeout: '$1',
    ...(mode !== 'setUp' && {
      // A plan made while a table was small would otherwise go on scanning it as it grows.
      enable_seqscan: "'off'",
      // Without these two, the server would plan each batch anew, and now and then compile it.
      plan_cache_mode: "'force_generic_plan'",
      jit: "'off'",
    }),
    // If the connection stalls, the server lets go of the locks when we give up on it.
    ...(mode === 'write' && { idle_in_transaction_session_timeout: `'${STALL_MS}'` }),
    ...(isWriting(mode) && durability && { synchronous_commit: COMMIT_LEVELS[durability] }),
  };
  const calls = Object.entries(settings).map(
    ([name, value]) => `set_config('${name}', ${value}, true)`,
  );
  return `select ${calls.join(', ')}`;
}
