import { z } from 'zod';
import { FoldGateError, type ErrorCode } from '../../domain/fold-gate-error';
import { quoted } from '../../domain/quoted';

type Path = readonly PropertyKey[];

/** A value as it appears in a message. */
export function described(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

export function expected(what: string, value: unknown): string {
  return value === undefined
    ? `is missing: it must be ${what}`
    : `must be ${what}, but is ${described(value)}`;
}

/** `problem` continues a sentence that begins with the field's name. */
export function invalid(
  path: Path,
  problem: string,
  code: ErrorCode = 'INVALID_INPUT',
): FoldGateError {
  const name = z.core.toDotPath(path) || 'The argument';
  const index = path.find((part) => typeof part === 'number');
  const field = path.findLast((part) => typeof part === 'string');
  const details = { ...(index !== undefined && { index }), ...(field && { field }) };
  return new FoldGateError(code, `${name} ${problem}.`, details);
}

export function parse<T>(
  schema: z.ZodType<T>,
  input: unknown,
  path: Path = [],
  code?: ErrorCode,
): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // A misspelt field also shows up as a missing one, and the misspelling is the better hint.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  throw invalid([...path, ...issue.path], issue.message, code);
}

/** A schema from a function that says what is wrong with a value, if anything. */
export function checked<T>(problemOf: (value: unknown) => string | undefined) {
  return z.custom<T>((value) => problemOf(value) === undefined, {
    error: ({ input }) => problemOf(input),
  });
}

/** An object with these fields and no others, so that a misspelt one is never dropped. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `has the unknown field ${quoted(issue.keys[0]!)}; the fields are ${Object.keys(shape).join(', ')}`
        : `must be an object with the fields ${Object.keys(shape).join(', ')}`,
  });
}
