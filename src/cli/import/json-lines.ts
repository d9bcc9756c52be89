import { pipeline, Readable } from 'node:stream';
import { parse } from 'lossless-json';
import split from 'split2';
import { badData } from '../cli-error';
import type { Columns, Field, Records, SourceRecord } from './columns';
import { MAX_ROW_LENGTH, UNDECODABLE, UNDECODABLE_PROBLEM, type Source } from './source';

const LINE_BREAK = /\r\n|\n|\r(?=[^\n])/;

/** A large number that a double would change stays the text that it was written as. */
export function parseJson(text: string): unknown {
  return parse(text, null, (digits) => {
    const value = Number(digits);
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER || String(value) === digits ? value : digits;
  });
}

export function isJson(path: string, { head }: Source): boolean {
  return /\.(jsonl?|ndjson)$/i.test(path) || /^\s*(\[\s*)?\{/.test(head);
}

/** JSON Lines have no header, so the names in the first rows stand for one. */
export function jsonRecords(source: Source, columns: Columns): Records {
  const names = new Set<string>();
  for (const text of source.head.split(LINE_BREAK)) {
    const object = objectIn(text);
    if (typeof object !== 'string') Object.keys(object).forEach((name) => names.add(name));
  }
  if (names.size === 0 || source.head.trimStart().startsWith('[')) {
    throw badData(
      "The file is not JSON Lines, which has one whole object on each line. `jq -c '.[]'` converts an array.",
    );
  }
  return { header: [...names], records: read(source, columns) };
}

async function* read(source: Source, columns: Columns): AsyncGenerator<SourceRecord> {
  const lines = pipeline(
    Readable.from(source.textFrom(0)),
    split(LINE_BREAK, (text) => text, { maxLength: MAX_ROW_LENGTH }),
    () => {},
  );
  let line = 0;
  try {
    for await (const text of lines as AsyncIterable<string>) {
      line += 1;
      if (text.trim() !== '') yield recordOf(line, text, columns);
    }
  } catch (error) {
    if ((error as Error).message !== 'maximum buffer reached') throw error;
    throw badData(
      `Nothing was imported. A line after line ${line} is longer than ${MAX_ROW_LENGTH} characters.`,
    );
  }
}

/** The object on a line, or what is wrong with the line. */
function objectIn(text: string): Record<string, unknown> | string {
  try {
    const value = parseJson(text.trim());
    return typeof value === 'object' && value && !Array.isArray(value)
      ? (value as Record<string, unknown>)
      : 'it is not a JSON object.';
  } catch (error) {
    return `it is not valid JSON: ${(error as Error).message}.`;
  }
}

function recordOf(line: number, text: string, columns: Columns): SourceRecord {
  const object = text.includes(UNDECODABLE) ? UNDECODABLE_PROBLEM : objectIn(text);
  if (typeof object === 'string') return { line, problem: object };
  const values: Partial<Record<Field, unknown>> = {};
  for (const name of Object.keys(object)) {
    for (const field of columns.fieldsIn(name)) {
      if (field in values)
        return { line, problem: `two of its names could be ${field}. Remove one.` };
      values[field] = object[name];
    }
  }
  return { line, values };
}
