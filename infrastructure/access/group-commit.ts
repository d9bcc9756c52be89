import { performance } from 'node:perf_hooks';
import { FoldGateError, hasCode } from '../../domain/fold-gate-error';
import type { BatchReport } from '../../domain/ports/observer';
import { repositoriesOf } from '../repositories/repositories';
import type { Session } from '../sql/session';
import { pauseBeforeRetry, type Transactions } from '../sql/transactions';
import { enterUnit } from './nesting';
import { refuseSuspension } from './suspension';
import { locksOf, sizeOf, type Waiter } from './waiter';

/** What became of some of a group's waiters. */
export type GroupResult = { readonly waiters: Waiter[] } & (
  | {
      readonly kind: 'committed';
      readonly results: unknown[];
      /** How long this attempt took to get its locks. */
      readonly waitedMs: number;
      readonly report: Omit<BatchReport, 'queueDepth'>;
    }
  /** `busy` is the whole database. `held` is a lock that all these waiters need. */
  | { readonly kind: 'busy' | 'held' | 'outage' | 'failed'; readonly error: unknown }
);

/**
 * Runs a group of waiters as one unit. If that fails for a reason that may be only some of theirs,
 * each half is tried by itself. Once the group has waited for a lock in vain, its halves wait only
 * for `probeMs`. Those that need one of the `doubtful` locks come last, and apart from the rest.
 */
export async function commitGroup(
  transactions: Transactions,
  group: Waiter[],
  { waitMs, probeMs }: { waitMs: number; probeMs: number },
  doubtful: ReadonlySet<string>,
  settle: (result: GroupResult) => void,
): Promise<void> {
  const isDoubtful = (waiter: Waiter) =>
    doubtful.size > 0 && locksOf(waiter).names.some((name) => doubtful.has(name));
  const pending =
    doubtful.size === 0
      ? [group]
      : [group.filter((waiter) => !isDoubtful(waiter)), group.filter(isDoubtful)];
  let hasWaited = false;
  for (let waiters; (waiters = pending.shift());) {
    if (waiters.length === 0) continue;
    hasWaited ||= isDoubtful(waiters[0]!);
    const result = await attempt(transactions, waiters, hasWaited ? probeMs : waitMs);
    const isHeld = result.kind === 'held';
    const parts = partsOf(result);
    hasWaited ||= isHeld;
    if (parts.length < 2) settle(result);
    // Large parts come first, so that most of those who need no held lock are soon done.
    else if (isHeld) pending.push(...halvesOf(parts));
    else pending.unshift(...halvesOf(parts));
    if (result.kind === 'busy') await pauseBeforeRetry();
  }
}

/** The smallest parts of a group that may each have had another result. */
function partsOf({ kind, waiters }: GroupResult): Waiter[][] {
  if (kind === 'held') return byLocks(waiters);
  return kind === 'failed' ? waiters.map((each) => [each]) : [waiters];
}

function halvesOf(parts: Waiter[][]): Waiter[][] {
  const middle = parts.length >> 1;
  return [parts.slice(0, middle).flat(), parts.slice(middle).flat()];
}

/** Namespaces share no lock, so they are parted first. */
function byLocks(waiters: readonly Waiter[]): Waiter[][] {
  const byNamespace = partedBy(waiters, (waiter) => locksOf(waiter).id.split('\0', 1)[0]!);
  return byNamespace.length > 1 ? byNamespace : partedBy(waiters, (each) => locksOf(each).id);
}

function partedBy(waiters: readonly Waiter[], nameOf: (waiter: Waiter) => string): Waiter[][] {
  const parts = new Map<string, Waiter[]>();
  for (const waiter of waiters)
    if (!parts.get(nameOf(waiter))?.push(waiter)) parts.set(nameOf(waiter), [waiter]);
  return [...parts.values()];
}

async function attempt(
  transactions: Transactions,
  waiters: Waiter[],
  waitMs: number,
): Promise<GroupResult> {
  let begun: Session | undefined;
  const nowMs = performance.now();
  const startMs = (waiters[0]!.firstTriedAtMs ??= nowMs);
  try {
    const results = await transactions.attempt('write', waitMs, (session) =>
      run((begun = session), waiters),
    );
    const [lockWaitMs, durationMs] = [begun!.lockedAtMs - startMs, performance.now() - startMs];
    const report = { calls: waiters.length, events: sizeOf(waiters), lockWaitMs, durationMs };
    return { kind: 'committed', waiters, results, report, waitedMs: begun!.lockedAtMs - nowMs };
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
