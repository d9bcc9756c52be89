import type { Batchable, Work } from '../../domain/ports/sql-access';

/** A call of `atomicUnit` that has not been answered yet. */
export interface Waiter {
  readonly work: Work<unknown>;
  readonly batchable: Batchable<unknown> | undefined;
  readonly size: number;
  readonly bytes: number;
  /** Its deadline counts from this time: when it joined, or when a call ahead of it last committed. */
  sinceMs: number;
  firstTriedAtMs?: number;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}
