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
import { MAX_ROW_LENGTH, type Source, type Table, type TableRow } from './source';

const LINE_BREAK = /\r\n?|\n/g;

export function csvTable(
  source: Source,
  options: LayoutOptions,
  targetPath: string,
  warn: (message: string) => void,
): Table {
  const layout = layoutOf(source.head, options, targetPath);
  const header = withoutTwins(layout.names);

  async function* rows(): AsyncGenerator<TableRow> {
    for (const [index, { text, cells }] of layout.above.entries()) {
      if (filled(cells) >= Math.max(2, filled(header)))
        yield {
          line: index + 1,
          problem: 'it is above the header, but is as wide as a row of data.',
        };
      else if (filled(cells) > 0)
        warn(`Line ${index + 1} was taken for a title: ${quoted(text.trim())}`);
    }
    const isHeader = headerTest(layout);
    for await (const { line, lastLine, cells, raw } of records(source, layout)) {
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
  return { isCsv: true, unit: 'line', rows: rows() };
}

/** Spaces keep columns of one name apart. They still match the same field, which is then refused. */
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

/** The header comes again where exports were joined. Under another, the cells would be misread. */
function headerTest({ names, target }: Layout) {
  const known = new Set(names.filter((name) => name !== '').map(normalized));
  const isTarget = (cell: string) =>
    cell.length <= 2 * target.length && normalized(cell) === normalized(target);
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

async function* records(source: Source, { delimiter, above }: Layout) {
  let [line, lengthSinceRecord] = [above.length + 1, 0];
  const broken = (cause: string) =>
    badData(`${cause}, on line ${line} or soon after. Look for a quote that is not closed.`);
  const tooLong = () => broken(`A row is longer than ${MAX_ROW_LENGTH} bytes`);
  // The parser's own limit leaves out the spaces before a cell. This one allows for reading ahead.
  async function* boundedText() {
    for await (const text of source.textFrom(
      above.reduce((sum, each) => sum + each.text.length, 0),
    )) {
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
    for await (const { record, raw } of parser as AsyncIterable<{
      record: string[];
      raw: string;
    }>) {
      let lastLine = line;
      for (const cell of record) lastLine += cell.match(LINE_BREAK)?.length ?? 0;
      yield { line, lastLine, raw, cells: record.map((cell) => trimmed(cell, raw)) };
      [line, lengthSinceRecord] = [lastLine + 1, 0];
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw error.code === 'CSV_MAX_RECORD_SIZE'
      ? tooLong()
      : broken(`The CSV is broken (${error.code})`);
  }
}
