import { performance } from 'node:perf_hooks';
import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import type { Contention } from '../../domain/ports/sql-access';
import { repositoriesOf } from '../repositories/repositories';
import { STALL_MS } from '../sql/driver';
import type { Session } from '../sql/session';
import { pauseBeforeRetry, type Transactions } from '../sql/transactions';
import { enterUnit } from './nesting';
import { refuseSuspension } from './suspension';
import type { Waiter } from './waiter';

/** What became of some of a group's waiters. */
export type GroupResult = { readonly waiters: Waiter[] } & (
  | {
      readonly kind: 'committed';
      /** `Blocked` for a waiter that was left out. */
      readonly results: unknown[];
      /** The time spent waiting for locks: in this attempt, and since the first attempt. */
      readonly waitedMs: number;
      readonly lockWaitMs: number;
      readonly durationMs: number;
    }
  /** `busy`: the whole database is locked. `held`: someone holds a row lock that one of these waiters needs. */
  | { readonly kind: 'busy' | 'held' | 'outage' | 'failed'; readonly error: unknown }
);

const NO_KEYS: ReadonlySet<string> = new Set();

/** The least that PostgreSQL takes, since 0 means for ever. */
const NO_WAIT_MS = 1;

export function halvesOf(waiters: readonly Waiter[]): Waiter[][] {
  const middle = waiters.length >> 1;
  return [waiters.slice(0, middle), waiters.slice(middle)];
}

/**
 * Runs a group of waiters as one unit. If it waits for a lock in vain, it runs once more without the
 * calls whose keys are locked. If it fails for a reason that may be one call's, each half is tried by itself.
 */
export async function commitGroup(
  transactions: Transactions,
  group: Waiter[],
  { waitMs, heldKeys }: { waitMs: number; heldKeys?: Contention['heldKeys'] },
  settle: (result: GroupResult) => void,
): Promise<void> {
  let result = await attempt(
    transactions,
    group,
    waitMs,
    heldKeys && { heldKeys, skipsLocked: false },
  );
  if (result.kind === 'held' && group[0]!.batchable) {
    const contention = { heldKeys: heldKeys ?? NO_KEYS, skipsLocked: true };
    result = await attempt(transactions, group, NO_WAIT_MS, contention);
  }
  if (result.kind !== 'failed' || group.length === 1) {
    settle(result);
    return result.kind === 'busy' ? pauseBeforeRetry() : undefined;
  }
  for (const half of halvesOf(group))
    await commitGroup(transactions, half, { waitMs, heldKeys }, settle);
}

async function attempt(
  transactions: Transactions,
  waiters: Waiter[],
  waitMs: number,
  contention?: Contention,
): Promise<GroupResult> {
  let begun: Session | undefined;
  const nowMs = performance.now();
  for (const waiter of waiters) waiter.firstTriedAtMs ??= nowMs;
  const startMs = waiters[0]!.firstTriedAtMs!;
  // A table lock needs all writers to finish at once, so the wait for it doubles with each try.
  const [spentMs, leftMs] = [nowMs - startMs, startMs + transactions.lockTimeoutMs - nowMs];
  const tableWaitMs = Math.max(waitMs, Math.min(spentMs, leftMs, STALL_MS / 2));
  try {
    const results = await transactions.attempt('write', waitMs, (session) =>
      run((begun = Object.assign(session, { tableWaitMs })), waiters, contention),
    );
    const [lockWaitMs, durationMs] = [begun!.lockedAtMs - startMs, performance.now() - startMs];
    return {
      kind: 'committed',
      waiters,
      results,
      waitedMs: begun!.lockedAtMs - nowMs,
      lockWaitMs,
      durationMs,
    };
  } catch (error) {
    if (hasCode(error, 'BUSY') && transactions.driver.ownsTransactions)
      return { kind: begun ? 'held' : 'busy', waiters, error };
    // A commit in doubt must not be repeated, and a database that is down would fail each half too.
    const isOutage =
      !begun ||
      hasCode(error, 'COMMIT_UNKNOWN') ||
      (error instanceof FoldGateError && error.retryable);
    return { kind: isOutage ? 'outage' : 'failed', waiters, error };
  }
}

function run(session: Session, waiters: readonly Waiter[], contention?: Contention) {
  const [unit, { work, batchable }] = [repositoriesOf(session), waiters[0]!];
  const alone = async (): Promise<unknown[]> => [await work(unit)];
  // Batched calls are foldgate's own code, which never starts a nested unit. So they skip that
  // check, which is slow.
  if (batchable) {
    const calls = waiters.map((waiter) => waiter.batchable!.call);
    const isPlain = calls.length === 1 && !contention;
    return refuseSuspension(
      session,
      isPlain ? alone() : batchable.runTogether(unit, calls, contention),
    );
  }
  const { result, leave } = enterUnit(alone);
  return refuseSuspension(session, result).finally(leave);
}
