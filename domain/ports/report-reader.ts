import type { HoldoutCount } from '../requests/holdout';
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

/** A request that had a question, and what came of it. */
export interface AskedRequest {
  readonly fingerprint: string;
  readonly queryId: number;
  readonly actorId: string | null;
  readonly isEmpty: boolean;
  readonly isUsed: boolean;
  readonly up: number;
  readonly down: number;
}

/** Each page covers one part of a table. */
export interface ReportReader {
  variants(filter: RowFilter, cursor?: Cursor): Promise<Page<VariantCounts>>;
  holdouts(filter: RowFilter, cursor?: Cursor): Promise<Page<HoldoutCount>>;
  clamped(filter: RowFilter, cursor?: Cursor): Promise<Page<{ actorId: string; clamped: number }>>;
  /** With `fingerprints`, only the requests of those questions. */
  asked(filter: RowFilter, cursor?: Cursor, fingerprints?: string[]): Promise<Page<AskedRequest>>;
  textsOf(queryIds: readonly number[]): Promise<Map<number, string>>;
}
