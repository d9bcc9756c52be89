import type { Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { badData, badUsage } from '../cli-error';
import { listOf, quoted } from '../terminal';
import { restOf } from './paths';
import { MAX_ROW_LENGTH } from './source';

export interface LayoutOptions {
  /** False for `--no-header`. */
  header?: boolean;
  delimiter?: string;
  /** What to say if there is no header, in place of import's options. */
  remedy?: string;
}

export interface Layout {
  readonly names: string[];
  /** The name of the target's column, or empty if there is no header. */
  readonly target: string;
  readonly delimiter: string;
  /** The lines above the header, each with its line break. */
  readonly above: { text: string; cells: string[] }[];
}

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_LINES_ABOVE_HEADER = 100;
/** A little more than a spreadsheet has. Past this many, separators are text. */
const MAX_CELLS = 20_000;

export const CSV_OPTIONS: Options = {
  record_delimiter: ['\n', '\r\n', '\r'],
  // Trimming on the right too would make a cell such as "Best" lamp an error.
  ltrim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: MAX_ROW_LENGTH,
  ignore_last_delimiters: MAX_CELLS,
};

/** Takes off trailing spaces that were outside any quotes. */
export function trimmed(cell: string, raw: string): string {
  const text = cell.trimEnd();
  if (text === cell || wasQuoted(cell, raw)) return cell;
  return /^".*"$/s.test(text) ? text.slice(1, -1) : text;
}

export const wasQuoted = (cell: string, raw: string) =>
  raw.includes(`"${cell.replaceAll('"', '""')}"`);

export const filled = (cells: readonly string[]) => cells.filter((cell) => cell !== '').length;

function cellsOf(text: string, delimiter: string): string[] {
  const [cells = []] = parse(text, { ...CSV_OPTIONS, delimiter, skip_records_with_error: true });
  return cells.map((cell) => trimmed(cell, text));
}

/** The header is the first line that has the target's column. */
export function layoutOf(head: string, options: LayoutOptions, targetPath: string): Layout {
  const isTarget = (name: string) => name !== '' && restOf(targetPath, name) !== undefined;
  if (options.delimiter === '') throw badUsage('--delimiter must not be empty.');
  const delimiters = options.delimiter
    ? [options.delimiter.replace(/^(\\t|tab)$/i, '\t')]
    : DELIMITERS;
  const lines = head.split(/(?<=\n|\r(?!\n))/, MAX_LINES_ABOVE_HEADER);
  const waysToSplit = (text: string) =>
    delimiters
      .map((delimiter) => ({ delimiter, names: cellsOf(text, delimiter) }))
      .sort((a, b) => b.names.length - a.names.length);

  if (options.header === false) {
    const [widest, next] = waysToSplit(lines.find((text) => text.trim() !== '') ?? '');
    if (next && next.names.length > 1) {
      throw badData(
        `Both ${quoted(widest!.delimiter)} and ${quoted(next.delimiter)} could be what separates the cells. Give --delimiter.`,
      );
    }
    return {
      delimiter: widest!.delimiter,
      names: widest!.names.map((_, index) => String(index + 1)),
      target: '',
      above: [],
    };
  }

  for (const [index, line] of lines.entries()) {
    const found = waysToSplit(line).find(({ names }) => names.some(isTarget));
    if (!found) continue;
    const target = found.names.find(isTarget)!;
    if (isData(found.names, target)) break;
    const above = lines
      .slice(0, index)
      .map((text) => ({ text, cells: cellsOf(text, found.delimiter) }));
    return { ...found, target, above };
  }
  // For the message, the first of the widest lines is the likeliest header.
  const { names } = lines
    .map((text) => waysToSplit(text)[0]!)
    .reduce((a, b) => (filled(b.names) > filled(a.names) ? b : a));
  const remedy = options.remedy ?? remedyFor(names);
  throw badData(
    `There is no column for ${quoted(targetPath)}. The file has ${listOf(names)}. ${remedy}`,
  );
}

const isNumber = (text: string) => /^-?\d[\d.]*$/.test(text);

/** Whether a line that matches a numbered column is data. Only a line that counts up, such as 1,2,3, is a header. */
function isData(names: string[], target: string): boolean {
  const isNumbered = names.every((name, index) => Number(name) === Number(names[0]) + index);
  return isNumber(target) && !isNumbered;
}

function remedyFor(names: string[]): string {
  const numbered = 'give --no-header, and the columns by their numbers, as in --column targetId=2.';
  const remedy = names.some(isNumber)
    ? `That looks like data, so ${numbered}`
    : `Name the column with --column targetId=NAME. If that line is data, ${numbered}`;
  const separator =
    names.length === 1 ? ' If something else separates the cells, give --delimiter.' : '';
  return remedy + separator;
}
