/** The rows of a table whose numbers are above `after`, up to and including `through`. */
export interface Span {
  readonly after: number;
  readonly through: number;
}

export const EVERY_ROW: Span = { after: 0, through: Number.MAX_SAFE_INTEGER };

/** Long jobs take a segment of rows at a time, and the log is indexed segment by segment. */
export const SEGMENT_BITS = 12;
const SEGMENT_ROWS = 2 ** SEGMENT_BITS;

export function segmentOf(seq: number): number {
  return Math.floor(seq / SEGMENT_ROWS);
}

/** `span`, cut at the segment boundaries. */
export function* segmentsOf(span: Span): Generator<Span> {
  for (let after = span.after; after < span.through;) {
    const through = Math.min(span.through, (segmentOf(after + 1) + 1) * SEGMENT_ROWS - 1);
    yield { after, through };
    after = through;
  }
}
