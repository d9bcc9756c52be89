import { refusedField } from '../refusal';

/** If the retention cut is in the future, events up to this old are accepted, so that a nightly scorer still works. */
const GRACE_MS = 86_400_000;

/** The retention cut to apply now. One in the future came from a wrong clock, and must not refuse new events. */
export function cutAt(nowMs: number, retainedFromMs: number): number {
  return retainedFromMs > nowMs ? nowMs - GRACE_MS : retainedFromMs;
}

/**
 * Refuses an event from before the retention cut. Its first copy may have been pruned, so a
 * duplicate would go unnoticed.
 */
export function assertRetained(
  { atMs, receivedAtMs, index }: { atMs: number; receivedAtMs: number; index?: number },
  retainedFromMs: number,
): void {
  const cutMs = cutAt(receivedAtMs, retainedFromMs);
  if (atMs >= cutMs) return;
  throw refusedField(
    'BEFORE_RETENTION',
    index,
    'at',
    `is ${new Date(atMs).toISOString()}, but implicit events and serves before ${new Date(cutMs).toISOString()} were pruned. Drop it: it may already have been counted.`,
  );
}
