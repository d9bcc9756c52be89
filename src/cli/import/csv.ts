import { pipeline, Readable } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { badData } from '../cli-error';
import { quoted } from '../terminal';
import { normalized } from './paths';
import {
  CSV_OPTIONS,
  filled,
  layoutOf,
  trimmed,
  wasQuoted,
  type Layout,
  type LayoutOptions,
} from './csv-layout';
import { MAX_ROW_LENGTH, type Source } from './source';
import { readyIn, type Table, type TableRow } from './table';

const LINE_BREAK = /\r\n?|\n/g;

interface CsvRecord {
  readonly line: number;
  readonly lastLine: number;
  readonly cells: string[];
  readonly raw: string;
}

export function csvTable(
  source: Source,
  options: LayoutOptions,
  targetPath: string,
  warn: (message: string) => void,
): Table {
  const layout = layoutOf(source.head, options, targetPath);
  const header = withoutTwins(layout.names);

  const isHeader = headerTest(layout);

  function* rowsAbove(): Generator<TableRow> {
    for (const [index, { text, cells }] of layout.above.entries()) {
      const line = index + 1;
      if (filled(cells) >= Math.max(2, filled(header)))
        yield { line, problem: 'it is above the header, but is as wide as a row of data.' };
      else if (filled(cells) > 0)
        warn(`Line ${line} was taken for a title: ${quoted(text.trim())}`);
    }
  }

  function* rowsIn(records: readonly CsvRecord[]): Generator<TableRow> {
    for (const { line, lastLine, cells, raw } of records) {
      if (filled(cells) === 0 || (layout.target !== '' && isHeader(cells, line))) continue;
      if (lastLine > line && !cells.every((cell) => !/[\r\n]/.test(cell) || wasQuoted(cell, raw))) {
        yield { line, problem: `a quote is not closed, and runs on to line ${lastLine}.` };
      } else if (filled(cells.slice(header.length)) > 0) {
        const problem = `it has ${cells.length} cells, and the first row has ${header.length}. Quote a value that holds the separator.`;
        yield { line, problem };
      } else {
        const values: Record<string, string> = {};
        header.forEach((name, index) => name !== '' && (values[name] = cells[index] ?? ''));
        yield { line, values };
      }
    }
  }

  async function* rows() {
    yield rowsAbove();
    for await (const records of recordsOf(source, layout)) yield rowsIn(records);
  }
  return { isCsv: true, unit: 'line', rows: rows() };
}

/** Adds spaces to columns that share a name, so that none is lost. Using one is then refused as ambiguous. */
function withoutTwins(names: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const twins = new Set(names.filter((name) => name !== '' && counts.get(name)! > 1));
  return names.map((name) => {
    if (!twins.has(name)) return name;
    const left = counts.get(name)!;
    counts.set(name, left - 1);
    return name + ' '.repeat(Math.min(left, 2));
  });
}

/**
 * Recognises the header where it is repeated, as in joined exports. A different header is refused,
 * since its cells would be misread.
 */
function headerTest({ names, target }: Layout) {
  const known = new Set(names.filter((name) => name !== '').map(normalized));
  const targetName = normalized(target);
  const isTarget = (cell: string) =>
    cell.length <= 2 * target.length && normalized(cell) === targetName;
  return (cells: string[], line: number): boolean => {
    if (!cells.some(isTarget)) return false;
    const given = cells.map(normalized);
    if (
      filled(cells) === filled(names) &&
      names.every((name, index) => normalized(name) === (given[index] ?? ''))
    )
      return true;
    if (new Set(given.filter((name) => known.has(name))).size < 2) return false;
    throw badData(
      `On line ${line} another header begins, with other columns. Split the file there, and give both parts.`,
    );
  };
}

async function* recordsOf(
  source: Source,
  { delimiter, above }: Layout,
): AsyncGenerator<CsvRecord[]> {
  let [line, lengthSinceRecord] = [above.length + 1, 0];
  const broken = (cause: string) =>
    badData(`${cause}, on line ${line} or soon after. Look for a quote that is not closed.`);
  const tooLong = () => broken(`A row is longer than ${MAX_ROW_LENGTH} bytes`);
  // The parser's own limit leaves out the spaces before a cell. This one allows for reading ahead.
  async function* boundedText() {
    const start = above.reduce((sum, { text }) => sum + text.length, 0);
    for await (const text of source.textFrom(start)) {
      if ((lengthSinceRecord += text.length) > 2 * MAX_ROW_LENGTH) throw tooLong();
      yield text;
    }
  }

  const parser = pipeline(
    Readable.from(boundedText()),
    parse({ ...CSV_OPTIONS, delimiter, raw: true }),
    () => {},
  );
  try {
    for await (const parsed of readyIn<{ record: string[]; raw: string }>(parser)) {
      lengthSinceRecord = 0;
      yield parsed.map(({ record, raw }) => {
        const first = line;
        for (const cell of record) line += cell.match(LINE_BREAK)?.length ?? 0;
        return {
          line: first,
          lastLine: line++,
          raw,
          cells: record.map((cell) => trimmed(cell, raw)),
        };
      });
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw error.code === 'CSV_MAX_RECORD_SIZE'
      ? tooLong()
      : broken(`The CSV is broken (${error.code})`);
  }
}
