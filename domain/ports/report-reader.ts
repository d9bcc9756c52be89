import type { Cursor, Page } from './page';
import type { RowFilter } from './row-filter';

export interface VariantCounts {
  readonly variant: string | null;
  requests: number;
  used: number;
  firstUsed: number;
  up: number;
  down: number;
}

/** Each page has the counts for one part of a table. */
export interface ReportReader {
  variants(filter: RowFilter, cursor?: Cursor): Promise<Page<VariantCounts>>;
  clamped(filter: RowFilter, cursor?: Cursor): Promise<Page<{ actorId: string; clamped: number }>>;
}
