export const MAX_ID_BYTES = 512;
export const MAX_METADATA_BYTES = 64 * 1024;
export const MAX_METADATA_DEPTH = 32;
export const MAX_QUERY_BYTES = 64 * 1024;
/** Every gate keeps a profile's pins in memory. */
export const MAX_PIN_BYTES = 1024;
export const MAX_ITEMS_PER_CALL = 10_000;
/** A page reads all the pages before it. */
export const MAX_PAGED = 10_000;
/** In all the `to` lists of one `move`. */
export const MAX_MOVE_TARGETS = 100_000;
export const IMPORT_BATCH_SIZE = 2000;
export const MAX_QUEUED_EVENTS = 100_000;
export const MAX_CLOCK_SKEW_MS = 5 * 60_000;

/** The gate's tolerance of 1e-9 must be far below any weight, and above the rounding error of any sum. */
export const MIN_WEIGHT = 0.000001;
export const MAX_WEIGHT = 10_000;

/** The byte limits count only metadata and queries. Ids are short, so the limits on items bound them. */
export const MAX_BYTES_PER_CALL = 16 * 1024 * 1024;
export const MAX_QUEUED_BYTES = 64 * 1024 * 1024;

/** A vote reads its voter's other votes on the key, so their number has to have a bound. */
export const MAX_VOTES_PER_BALLOT = 1000;

/** A smaller time is probably in seconds. In milliseconds, this is March 1973. */
export const MIN_EPOCH_MS = 1e11;

export function bytesOf(text: string | undefined): number {
  return text === undefined ? 0 : Buffer.byteLength(text);
}
