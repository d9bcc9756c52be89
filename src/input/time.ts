import { types } from 'node:util';
import { MAX_CLOCK_SKEW_MS, MIN_EPOCH_MS } from '../../domain/limits';
import type { Clock } from '../../domain/ports/clock';
import { checked, described, expected, invalid } from './parse';

/** A `Date`, or epoch milliseconds. */
export type Time = Date | number;

export const time = checked<Time>((value) => {
  // Not `instanceof`: a Date may come from another realm.
  if (types.isDate(value)) {
    if (Number.isNaN(value.getTime())) return 'is an invalid date';
    return value.getTime() < 0 ? 'is before 1970' : undefined;
  }
  if (!Number.isFinite(value)) return expected('a Date or epoch milliseconds', value);
  if ((value as number) >= MIN_EPOCH_MS) return undefined;
  return `is ${value as number}, which looks like seconds. Give milliseconds: multiply it by 1000`;
});

export function millisecondsOf(at: Time): number {
  return Math.trunc(Number(at));
}

export const periodFields = { since: time.optional(), until: time.optional() };

/** From `since` on, and before `until`. */
export function periodOf(
  { since, until }: { since?: Time; until?: Time },
  path: PropertyKey[] = [],
) {
  const [sinceMs, beforeMs] = [since, until].map((at) =>
    at === undefined ? at : millisecondsOf(at),
  );
  if (sinceMs! > beforeMs!) throw invalid([...path, 'since'], 'is later than until');
  return { sinceMs, beforeMs };
}

/**
 * A time slightly in the future becomes now. Otherwise a vote from a fast clock would supersede the
 * voter's next one.
 */
export function eventTime(
  at: Time | undefined,
  nowMs: number,
  path: readonly PropertyKey[] = [],
): number {
  if (at === undefined) return nowMs;
  const aheadMs = millisecondsOf(at) - nowMs;
  if (aheadMs <= MAX_CLOCK_SKEW_MS) return Math.min(millisecondsOf(at), nowMs);
  const cause =
    aheadMs > 100 * nowMs
      ? 'It looks like microseconds: give milliseconds'
      : "Check the sender's clock and time zone";
  throw invalid(
    [...path, 'at'],
    `is in the future, ${Math.ceil(aheadMs / 60_000)} minutes ahead of the clock, and at most ${MAX_CLOCK_SKEW_MS / 60_000} are allowed. ${cause}`,
  );
}

/** Whole milliseconds, and never a NaN that would be stored in a key's state. */
export function checkedClock(clock: Clock): Clock {
  return {
    now() {
      const nowMs = clock.now();
      if (nowMs >= 0 && Number.isSafeInteger(Math.trunc(nowMs))) return Math.trunc(nowMs);
      throw invalid(
        ['clock', 'now'],
        `must return epoch milliseconds, but returned ${described(nowMs)}`,
        'INVALID_CONFIG',
      );
    },
  };
}
