import { refusedField } from '../refusal';

/** How far back an event still counts as of the present: long enough for a nightly scorer. */
const PRESENT_MS = 86_400_000;

/** A cut in the future came from a wrong clock, and must not keep out the events of the present. */
export function cutAt(nowMs: number, retainedFromMs: number): number {
  return retainedFromMs > nowMs ? nowMs - PRESENT_MS : retainedFromMs;
}

/** What is older than the cut may have been pruned, so its duplicate could no longer be seen. */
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
