import { z } from 'zod';
import { DEFAULT_NAMESPACE } from '../../domain/gate/key';
import { MAX_ID_BYTES, MAX_ITEMS_PER_CALL, MAX_QUERY_BYTES } from '../../domain/limits';
import type { Progress } from '../../domain/upkeep/job';
import { checked, expected, fields } from './parse';

/** In UTF-8, one UTF-16 code unit takes at most this many bytes. */
const MAX_BYTES_PER_UNIT = 3;
const MAX_TIMER_MS = 2 ** 31 - 1;

export function textProblem(value: unknown, maxBytes: number): string | undefined {
  if (typeof value !== 'string') return expected('a string', value);
  const mayBeLong = value.length * MAX_BYTES_PER_UNIT > maxBytes;
  if (mayBeLong && (value.length > maxBytes || Buffer.byteLength(value) > maxBytes)) {
    return `is longer than the limit of ${maxBytes} bytes`;
  }
  if (value.includes('\0')) return 'must not contain a NUL character';
  return value.isWellFormed() ? undefined : 'is not well-formed Unicode: it has a lone surrogate';
}

export function idProblem(value: unknown): string | undefined {
  if (typeof value === 'number') {
    return `must be a string, but is the number ${value}. Numbers are refused because large ones have already lost digits`;
  }
  return value === '' ? 'must not be empty' : textProblem(value, MAX_ID_BYTES);
}

export function numberWhere(what: string, holds: (value: number) => boolean) {
  return checked<number>((value) =>
    Number.isFinite(value) && holds(value as number) ? undefined : expected(what, value),
  );
}

export function oneOf<const Names extends readonly [string, ...string[]]>(names: Names) {
  return z.enum(names, { error: ({ input }) => expected(`one of ${names.join(', ')}`, input) });
}

/** The length is checked before any item is looked at. */
const listUpTo = (most: number) =>
  checked<unknown[]>((value) => {
    if (!Array.isArray(value)) return expected('an array', value);
    if (value.length <= most) return undefined;
    return `has ${value.length} items, and a call takes at most ${most}. Split it`;
  });

export const anyList = listUpTo(MAX_ITEMS_PER_CALL);

export function listOf<Item>(item: z.ZodType<Item>, most = MAX_ITEMS_PER_CALL) {
  return listUpTo(most).pipe(z.array(item));
}

export function callback<Callback>() {
  return checked<Callback>((value) =>
    typeof value === 'function' ? undefined : expected('a function', value),
  );
}

export const hasMethod = (value: unknown, name: string) =>
  typeof (Object(value) as Record<string, unknown>)[name] === 'function';

export const id = checked<string>(idProblem);
export const query = checked<string>((value) => textProblem(value, MAX_QUERY_BYTES));
/** A search must not fail because of what a person has pasted, so that is cleaned and cut. */
export const pastedQuery = checked<string>((value) =>
  typeof value === 'string' ? undefined : expected('a string', value),
)
  .nullish()
  .transform((text) => (typeof text === 'string' ? storable(text) : undefined))
  .optional();

function storable(text: string): string {
  const mayBeLong = text.length * MAX_BYTES_PER_UNIT > MAX_QUERY_BYTES;
  const end = mayBeLong
    ? new TextEncoder().encodeInto(text, new Uint8Array(MAX_QUERY_BYTES)).read
    : Infinity;
  return text.slice(0, end).toWellFormed().replaceAll('\0', ' ');
}

export const eventId = checked<string>((value) =>
  typeof value === 'string' && /^\d{1,15}$/.test(value)
    ? undefined
    : expected('an eventId that foldgate gave', value),
).transform(Number);
export const anything = z.unknown().optional();
export const flag = z.boolean({ error: ({ input }) => expected('true or false', input) });
export const positive = numberWhere('a number above 0', (value) => value > 0);
export const timeout = numberWhere(
  `a number from 0 to ${MAX_TIMER_MS}`,
  (ms) => ms >= 0 && ms <= MAX_TIMER_MS,
);
export const limit = numberWhere(
  `a whole number from 1 to ${MAX_ITEMS_PER_CALL}`,
  (value) => Number.isInteger(value) && value >= 1 && value <= MAX_ITEMS_PER_CALL,
);

export const namespace = id.default(DEFAULT_NAMESPACE);
export const allNamespaces = z.literal(true, { error: 'must be true, or left out' }).optional();
export const profileFields = { profileId: id, namespace };
export const keyFields = { ...profileFields, targetId: id };

export const dryRun = flag.default(false);
export const onProgress = callback<(progress: Progress) => void>().default(() => () => {});
export const jobOptions = fields({ onProgress });
