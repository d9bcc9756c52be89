import type { FeedbackEvent } from '../gate/feedback-event';
import type { ServeCall } from '../requests/request';

export interface SpooledRow {
  readonly event: FeedbackEvent;
  /** A row of a search log. `event` then only stands for it, and has its id. */
  readonly request?: ServeCall & { readonly used: readonly string[] };
  /** The time as the source gave it, if it did. */
  readonly statedAtMs: number | undefined;
  /** The time of the last `reset` event before it in its source. It is folded after that, whatever its own. */
  readonly notBeforeMs: number;
  /** Which of the import's sources it came from, and where in that. */
  readonly source: number;
  readonly line: number;
}

/** Holds an import's rows, and what is counted about them, outside memory. */
export interface ImportSpool {
  /** Keeps the row under a label, by which `firstLabelFrom` finds it. */
  add(row: SpooledRow, label: string | undefined): void;
  /** Takes the row's id. If an earlier row has it, gives where that is, and whether it has this identity too. */
  takeId(
    row: SpooledRow,
    identity: string,
  ): (Pick<SpooledRow, 'source' | 'line'> & { isSame: boolean }) | undefined;
  /** The rows by time, and by arrival on ties. Large ones come in batches that fit into one call. */
  batches(size: number): Iterable<(SpooledRow & { readonly rowId: number })[]>;
  remove(rowId: number): void;
  firstLabelFrom(label: string): string | undefined;
  /** Adds to a counter that starts at 0, and gives the sum. */
  count(name: string, change: 1 | -1): number;
  close(): void;
}
