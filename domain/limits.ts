export const MAX_ID_BYTES = 512;
export const MAX_METADATA_BYTES = 64 * 1024;
export const MAX_METADATA_DEPTH = 32;
export const MAX_QUERY_BYTES = 64 * 1024;
export const MAX_ITEMS_PER_CALL = 10_000;
export const MAX_QUEUED_EVENTS = 100_000;
export const MAX_CLOCK_SKEW_MS = 5 * 60_000;

/** March 1973 in milliseconds, the year 5138 in seconds. */
export const MIN_EPOCH_MS = 1e11;

/** Small enough that a page of the largest metadata still fits in memory. */
export const WHOLE_ROWS_PER_PAGE = 512;
