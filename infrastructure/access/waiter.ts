import type { Share, Work } from '../../domain/ports/sql-access';

/** A call of `atomicUnit` that has not been answered yet. */
export interface Waiter {
  readonly work: Work<unknown>;
  readonly share: Share<unknown> | undefined;
  readonly size: number;
  readonly bytes: number;
  readonly joinedAtMs: number;
  firstTriedAtMs?: number;
  locks?: Locks;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

export interface Locks {
  readonly names: readonly string[];
  /** Equal for waiters that need the same locks. Where those are not known, it is equal for none. */
  readonly id: string;
}

let unknownLocks = 0;

export function locksOf(waiter: Waiter): Locks {
  if (waiter.locks) return waiter.locks;
  const names = waiter.share?.locksOf?.(waiter.share.call) ?? [String(++unknownLocks)];
  return (waiter.locks = { names, id: names.join() });
}

export const sizeOf = (waiters: readonly Waiter[]) =>
  waiters.reduce((sum, { size }) => sum + size, 0);
