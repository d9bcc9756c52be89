import { isNothing } from './cells';
import { isObject } from './json-values';

/** Bounds for files whose rows have ever new names. */
const MAX_NAMES = 100_000;
const MAX_NESTED_NAMES = 1000;
const MAX_DEPTH = 3;

export const isBlank = (value: unknown) =>
  value === undefined || value === null || (typeof value === 'string' && isNothing(value));

/** The columns that a file's rows have had so far, each by its dotted path. */
export class SeenColumns {
  /** Enough of each one's first value to tell its kind. */
  private readonly samples = new Map<string, unknown>();

  note(object: object, prefix = '', depth = 0): void {
    for (const [name, value] of Object.entries(object) as [string, unknown][]) {
      const path = prefix + name;
      const sample = this.samples.get(path);
      const isFull = this.samples.size > (depth > 0 ? MAX_NESTED_NAMES : MAX_NAMES);
      if (sample === undefined && isFull) continue;
      if (isBlank(sample)) this.samples.set(path, sampleOf(value));
      const inner: unknown = Array.isArray(value) ? value[0] : value;
      if (isObject(inner) && depth < MAX_DEPTH) this.note(inner, `${path}.`, depth + 1);
    }
  }

  /** The columns that hold plain values, each with its first value. */
  leaves(): Map<string, unknown> {
    return new Map([...this.samples].filter(([, sample]) => !isObject([sample].flat()[0])));
  }

  firstListOfObjects(): string | undefined {
    return [...this.samples].find(
      ([, sample]) => Array.isArray(sample) && isObject(sample[0]),
    )?.[0];
  }
}

function sampleOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.length === 0 ? null : [isObject(value[0]) ? {} : ''];
  return isObject(value) ? {} : value;
}
