import type { Share, Work } from '../../domain/ports/sql-access';

/** A call of `atomicUnit` that has not been answered yet. */
export interface Waiter {
  readonly work: Work<unknown>;
  readonly share: Share<unknown> | undefined;
  readonly size: number;
  readonly bytes: number;
  /** Its deadline counts from here: from when it joined, or when its lane last moved before its turn. */
  sinceMs: number;
  firstTriedAtMs?: number;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}
