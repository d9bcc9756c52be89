import { performance } from 'node:perf_hooks';
import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import type { BatchReport } from '../../domain/ports/observer';
import { repositoriesOf } from '../repositories/repositories';
import type { Session } from '../sql/session';
import type { Transactions } from '../sql/transactions';
import { enterUnit } from './nesting';
import { refuseSuspension } from './suspension';
import { locksOf, sizeOf, type Waiter } from './waiter';

/** Once a group has waited for a lock in vain, its parts only check whether theirs are free. */
const PROBE_MS = 2;
/** After this long, the parts that are left are set aside untried, so that the line moves on. */
const MAX_SEARCH_MS = 70;

/** What became of some of a group's waiters. */
export type GroupResult = { readonly waiters: Waiter[] } & (
  | {
      readonly kind: 'committed';
      readonly results: unknown[];
      readonly report: Omit<BatchReport, 'queueDepth'>;
    }
  /** `busy` is the whole database. `held` is a lock that all these waiters need, or with no error may need. */
  | { readonly kind: 'busy' | 'held' | 'outage' | 'failed'; readonly error: unknown }
);

/**
 * Runs a group of waiters as one unit. If that fails for a reason that may be only some of theirs,
 * each half is tried by itself.
 */
export async function* commitGroup(
  transactions: Transactions,
  group: Waiter[],
  waitMs: number,
): AsyncGenerator<GroupResult> {
  const pending = [group];
  let searchEndsMs: number | undefined;
  for (let waiters; (waiters = pending.shift());) {
    if (performance.now() > (searchEndsMs ?? Infinity)) {
      for (const part of byLocks(waiters)) yield { kind: 'held', waiters: part, error: undefined };
      continue;
    }
    const result = await attempt(transactions, waiters, searchEndsMs ? PROBE_MS : waitMs);
    const parts =
      result.kind === 'held'
        ? byLocks(waiters)
        : result.kind === 'failed'
          ? waiters.map((each) => [each])
          : [];
    if (parts.length < 2) {
      yield result;
    } else if (result.kind === 'held') {
      // Large parts come first, so that most of those who need no held lock are soon done.
      searchEndsMs ??= performance.now() + MAX_SEARCH_MS;
      pending.push(...halvesOf(parts));
    } else {
      pending.unshift(...halvesOf(parts));
    }
  }
}

function halvesOf(parts: Waiter[][]): Waiter[][] {
  const middle = parts.length >> 1;
  return [parts.slice(0, middle).flat(), parts.slice(middle).flat()];
}

/** Sorted, which keeps each namespace's waiters together. */
function byLocks(waiters: readonly Waiter[]): Waiter[][] {
  const parts = new Map<string, Waiter[]>();
  for (const waiter of waiters) {
    const locks = locksOf(waiter);
    if (!parts.get(locks)?.push(waiter)) parts.set(locks, [waiter]);
  }
  return [...parts.keys()].sort().map((locks) => parts.get(locks)!);
}

async function attempt(
  transactions: Transactions,
  waiters: Waiter[],
  waitMs: number,
): Promise<GroupResult> {
  let begun: Session | undefined;
  const startMs = (waiters[0]!.firstTriedAtMs ??= performance.now());
  try {
    const results = await transactions.attempt('write', waitMs, (session) =>
      run((begun = session), waiters),
    );
    const [lockWaitMs, durationMs] = [begun!.lockedAtMs - startMs, performance.now() - startMs];
    const report = { calls: waiters.length, events: sizeOf(waiters), lockWaitMs, durationMs };
    return { kind: 'committed', waiters, results, report };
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

function run(session: Session, waiters: readonly Waiter[]): Promise<unknown[]> {
  const [unit, { work, share }] = [repositoriesOf(session), waiters[0]!];
  const alone = async () => [await work(unit)];
  // Shared work is foldgate's own, which never nests, so it is spared the cost of watching for that.
  if (share) {
    const calls = waiters.map((waiter) => waiter.share!.call);
    return refuseSuspension(session, calls.length > 1 ? share.runTogether(unit, calls) : alone());
  }
  const { result, leave } = enterUnit(alone);
  return refuseSuspension(session, result).finally(leave);
}
