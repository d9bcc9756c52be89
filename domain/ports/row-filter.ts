/** A row matches if it meets every condition given. */
export interface RowFilter {
  readonly namespace?: string;
  readonly profileId?: string;
  readonly targetId?: string;
  readonly actorId?: string;
  /** In the log only: other people's votes on a request of this actor. */
  readonly askerId?: string;
  /** Dated before this time. In the log, only implicit events can match. */
  readonly beforeMs?: number;
}
