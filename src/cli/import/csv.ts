import { pipeline, Readable } from 'node:stream';
import { CsvError, parse, type Options } from 'csv-parse';
import { parse as parseSync } from 'csv-parse/sync';
import { badData } from '../cli-error';
import { quoted } from '../terminal';
import type { Columns, Field, Records, SourceRecord } from './columns';
import { parseJson } from './json-lines';
import { MAX_ROW_LENGTH, UNDECODABLE, UNDECODABLE_PROBLEM, type Source } from './source';

const DELIMITERS = [',', ';', '\t', '|'];
const LINES_ABOVE_HEADER = 100;
/** Empty cells do not count towards the size of a row, so past this many, separators are text. */
const MAX_EXTRA_CELLS = 20_000;
const LINE_BREAK = /\r\n?|\n/g;
/** How databases and spreadsheets write "nobody". As an id, it would merge all such rows into one. */
const NO_VALUE = new Set(['NULL', 'null', '\\N', 'NA', 'N/A', 'n/a', '#N/A', 'NaN']);
const OPTIONAL_TEXTS = new Set<Field>(['id', 'actorId', 'requestId', 'query']);
const ROUNDED_NUMBER = /^-?\d[.,]\d+E\+\d+$/;

const CSV_OPTIONS: Options = {
  record_delimiter: ['\n', '\r\n', '\r'],
  trim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: MAX_ROW_LENGTH,
};

interface Header {
  readonly names: string[];
  readonly delimiter: string;
  readonly line: number;
  /** Where the header begins in the text. */
  readonly offset: number;
}

export function csvRecords(source: Source, columns: Columns): Records {
  const header = findHeader(source.head, columns);
  const cellOf = new Map<Field, number>();
  header.names.forEach((name, cell) => {
    for (const field of columns.fieldsIn(name)) {
      const other = header.names[cellOf.get(field) ?? -1];
      if (other !== undefined)
        throw badData(`Both ${quoted(other)} and ${quoted(name)} could be ${field}. Rename one.`);
      cellOf.set(field, cell);
    }
  });
  return { header: header.names, records: read(source, header, [...cellOf]) };
}

/** The line and delimiter that give the most known columns. That also passes over any title. */
function findHeader(head: string, columns: Columns): Header {
  let best: (Header & { score: number }) | undefined;
  let [line, offset] = [1, 0];
  for (const text of head.split(/(?<=\n|\r(?!\n))/, LINES_ABOVE_HEADER)) {
    for (const delimiter of DELIMITERS) {
      const [names = []] = parseSync(text, {
        ...CSV_OPTIONS,
        delimiter,
        skip_records_with_error: true,
      });
      const known = names.filter((name) => columns.fieldsIn(name).length > 0).length;
      // With no known column, the widest line is the one to show in the message.
      const score = known + 1 - 1 / (names.length + 1);
      if (score > (best?.score ?? -1)) best = { names, delimiter, line, offset, score };
    }
    [line, offset] = [line + 1, offset + text.length];
  }
  return best!;
}

async function* read(
  source: Source,
  header: Header,
  fields: [Field, number][],
): AsyncGenerator<SourceRecord> {
  const { names, delimiter, offset } = header;
  const parser = pipeline(
    Readable.from(source.textFrom(offset)),
    parse({ ...CSV_OPTIONS, delimiter, ignore_last_delimiters: names.length + MAX_EXTRA_CELLS }),
    () => {},
  );
  let nextLine = header.line;
  try {
    for await (const cells of parser as AsyncIterable<string[]>) {
      const line = nextLine++;
      for (const cell of cells) nextLine += cell.match(LINE_BREAK)?.length ?? 0;
      // The header comes again where exports were joined.
      if (cells.every((cell) => cell === '') || names.every((name, cell) => name === cells[cell]))
        continue;
      yield recordOf(line, cells, names.length, fields);
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause =
      error.code === 'CSV_MAX_RECORD_SIZE'
        ? `A row is longer than ${MAX_ROW_LENGTH} bytes`
        : `The CSV is broken (${error.code})`;
    throw badData(
      `Nothing was imported. ${cause}, between lines ${nextLine} and ${header.line - 1 + Number(error.lines)}. Look for a quote that is not closed.`,
    );
  }
}

function recordOf(
  line: number,
  cells: string[],
  width: number,
  fields: [Field, number][],
): SourceRecord {
  if (cells.length > width && cells.slice(width).some((cell) => cell !== '')) {
    return {
      line,
      problem: `it has ${cells.length} cells, and the header has ${width}. Quote a value that holds the separator.`,
    };
  }
  const values: Partial<Record<Field, unknown>> = {};
  for (const [field, position] of fields) {
    const cell = cells[position] ?? '';
    if (cell.includes(UNDECODABLE)) return { line, problem: UNDECODABLE_PROBLEM };
    if (field !== 'query' && ROUNDED_NUMBER.test(cell)) {
      return {
        line,
        problem: `${field} is ${cell}, a number that a spreadsheet has rounded. Export that column as text.`,
      };
    }
    if (OPTIONAL_TEXTS.has(field) && NO_VALUE.has(cell)) continue;
    try {
      values[field] =
        (field === 'metadata' || field === 'claim') && /^[{[]/.test(cell) ? parseJson(cell) : cell;
    } catch (error) {
      return { line, problem: `${field} is not valid JSON: ${(error as Error).message}.` };
    }
  }
  return { line, values };
}
