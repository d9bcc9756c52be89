/** A row matches if it meets every condition given. */
export interface RowFilter {
  readonly namespace?: string;
  readonly profileId?: string;
  readonly targetId?: string;
  readonly actorId?: string;
  /** Dated before this time. In the log, only implicit events can match. */
  readonly beforeMs?: number;
}
