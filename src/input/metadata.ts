import { MAX_METADATA_BYTES, MAX_METADATA_DEPTH } from '../../domain/limits';
import { described, invalid } from './parse';

const TOO_LARGE = `is larger than the limit of ${MAX_METADATA_BYTES} bytes of JSON`;

/** The JSON text to store. What `JSON.stringify` would silently change or drop is refused. */
export function metadataText(
  metadata: unknown,
  path: readonly PropertyKey[] = [],
): string | undefined {
  if (metadata === undefined) return undefined;
  const refuse = (problem: string) => invalid([...path, 'metadata'], problem);

  // A lower bound on the size, so that something huge is refused before it is serialized.
  let size = 0;
  const check = (given: unknown, depth: number): void => {
    const value = hasToJson(given) ? given.toJSON() : given;
    size += typeof value === 'string' ? value.length : 1;
    if (size > MAX_METADATA_BYTES) throw refuse(TOO_LARGE);
    if (
      value === null ||
      typeof value === 'string' ||
      typeof value === 'boolean' ||
      Number.isFinite(value)
    )
      return;
    if (typeof value !== 'object')
      throw refuse(
        `must be JSON, but holds ${typeof value === 'bigint' ? 'a bigint' : described(value)}`,
      );
    if (depth === MAX_METADATA_DEPTH) {
      throw refuse(
        `is nested deeper than the limit of ${MAX_METADATA_DEPTH} levels, or refers to itself`,
      );
    }
    if (Array.isArray(value)) {
      for (const item of value) check(item, depth + 1);
      return;
    }
    if (Symbol.toStringTag in value)
      throw refuse(`must be JSON, but holds a ${String(value[Symbol.toStringTag])}`);
    for (const [name, member] of Object.entries(value)) {
      if (member === undefined) continue;
      size += name.length;
      check(member, depth + 1);
    }
  };
  check(metadata, 0);

  const text = JSON.stringify(metadata);
  if (Buffer.byteLength(text) > MAX_METADATA_BYTES) throw refuse(TOO_LARGE);
  return text;
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return (
    typeof value === 'object' &&
    typeof (value as { toJSON?: unknown } | null)?.toJSON === 'function'
  );
}
