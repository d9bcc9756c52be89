import type { Signal } from '../gate/signal';

/** A row matches if it meets every condition given. */
export interface RowFilter {
  readonly namespace?: string;
  readonly profileId?: string;
  readonly targetId?: string;
  readonly actorId?: string;
  /** Dated from `sinceMs` on, and before `beforeMs`. */
  readonly sinceMs?: number;
  readonly beforeMs?: number;

  // The rest are for the log only.
  readonly id?: string;
  readonly eventId?: number;
  readonly signals?: readonly Signal[];
  /** The copies that `move` has made of this event. */
  readonly originId?: number;
  /** Other people's votes on a request of this actor. */
  readonly askerId?: string;
}

/** Whether the filter picks a single event. It then matches no request, claim or key. */
export function isOneEvent({ id, eventId }: RowFilter): boolean {
  return id !== undefined || eventId !== undefined;
}
