import type { Share, Work } from '../../domain/ports/sql-access';

/** A call of `atomicUnit` that has not been answered yet. */
export interface Waiter {
  readonly work: Work<unknown>;
  readonly share: Share<unknown> | undefined;
  readonly size: number;
  readonly bytes: number;
  readonly joinedAtMs: number;
  firstTriedAtMs?: number;
  locks?: string;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

let unknownLocks = 0;

/** Equal for waiters that need the same locks. Where that is not known, it is equal for none. */
export function locksOf(waiter: Waiter): string {
  return (waiter.locks ??= waiter.share?.locksOf?.(waiter.share.call) ?? String(++unknownLocks));
}

export const sizeOf = (waiters: readonly Waiter[]) =>
  waiters.reduce((sum, { size }) => sum + size, 0);
