import type { FeedbackEvent } from '../gate/feedback-event';

export interface SpooledRow {
  readonly line: number;
  readonly event: FeedbackEvent;
  /** The time as the source gave it, if it did. */
  readonly statedAtMs: number | undefined;
}

/** Holds an import's rows outside memory, between checking them and folding them. */
export interface ImportSpool {
  /** Keeps the row, unless an earlier one has its id for another event: then gives that one's line. */
  add(row: SpooledRow): number | undefined;
  /**
   * The events by time, and by arrival on ties. One without an id gets one made from its content,
   * the same on every run. If it has no time either, `sourceId` goes into that id.
   */
  batches(size: number, sourceId: string | undefined): Iterable<FeedbackEvent[]>;
  close(): void;
}
