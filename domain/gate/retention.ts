import { FoldGateError } from '../fold-gate-error';
import { withoutStack } from '../refusal';

/** What is older than the cut may have been pruned, so its duplicate could no longer be seen. */
export function assertRetained(
  { atMs, index }: { atMs: number; index?: number },
  retainedFromMs: number,
): void {
  if (atMs >= retainedFromMs) return;
  throw withoutStack(
    () =>
      new FoldGateError(
        'BEFORE_RETENTION',
        `${index === undefined ? '' : `events[${index}].`}at is ${new Date(atMs).toISOString()}, but implicit events and serves before ${new Date(retainedFromMs).toISOString()} were pruned. Drop it: it may already have been counted.`,
        { index },
      ),
  );
}
