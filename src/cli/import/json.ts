import { pipeline, Readable } from 'node:stream';
import { Tokenizer, TokenParser, TokenType } from '@streamparser/json';
import split from 'split2';
import { badData, CliError } from '../cli-error';
import { quoted } from '../terminal';
import { isObject, jsonIn, MAX_DEPTH, TOO_DEEP } from './json-values';
import { MAX_ROW_LENGTH, UNDECODABLE, UNDECODABLE_PROBLEM, type Source } from './source';
import { readyIn, type Table, type TableRow } from './table';

const LINE_BREAK = /\r\n|\n|\r(?=[^\n])/;
const TOO_LONG = `is longer than ${MAX_ROW_LENGTH} characters. If the rows are in a list inside it, give --rows with the path of that list.`;

export function isJson(path: string, { head }: Source): boolean {
  return /\.(jsonl?|ndjson)(\.gz)?$/i.test(path) || /^\s*(\[\s*)?\{\s*["}]/.test(head);
}

/** `rowsPath` names a list inside an object. */
export function jsonTable(source: Source, rowsPath: string | undefined): Table {
  const [firstLine = ''] = source.head.trimStart().split(LINE_BREAK, 1);
  if (rowsPath !== undefined)
    return { unit: 'row', rows: streamed(source, [...rowsPath.split('.'), '*']) };
  if (firstLine.startsWith('[')) return { unit: 'row', rows: streamed(source, ['*']) };
  const isOnManyLines = /[{[,]$/.test(firstLine.trimEnd());
  return isOnManyLines
    ? { unit: 'row', rows: streamed(source, []) }
    : { unit: 'line', rows: lines(source) };
}

/** Each line is read by itself, so that a broken one can be skipped. */
async function* lines(source: Source): AsyncGenerator<TableRow[]> {
  const texts = pipeline(
    Readable.from(source.textFrom(0)),
    split(LINE_BREAK, (text) => text, { maxLength: MAX_ROW_LENGTH }),
    () => {},
  );
  let line = 0;
  try {
    for await (const ready of readyIn<string>(texts)) {
      const first = line + 1;
      line += ready.length;
      yield ready.flatMap((text, index) => (text.trim() === '' ? [] : rowOf(first + index, text)));
    }
  } catch (error) {
    if (error instanceof CliError) throw error;
    throw badData(`Line ${line + 1}, or one soon after, ${TOO_LONG}`);
  }
}

function rowOf(line: number, text: string): TableRow {
  if (text.includes(UNDECODABLE)) return { line, problem: UNDECODABLE_PROBLEM };
  try {
    const values = jsonIn(text.trim(), 'it');
    if (isObject(values) && !Array.isArray(values)) return { line, values };
    return { line, problem: 'it is not a JSON object.' };
  } catch (error) {
    return { line, problem: (error as CliError).message };
  }
}

/** Leaves numbers as their digits. */
class LosslessTokenizer extends Tokenizer {
  protected override parseNumber(digits: string): number {
    return digits as unknown as number;
  }
}

/** The values at `path`, where "*" stands for each item of a list. Each is then read as a line would be. */
async function* streamed(source: Source, path: string[]): AsyncGenerator<TableRow[]> {
  const tokenizer = new LosslessTokenizer({ separator: '' });
  const parser = new TokenParser({
    paths: [['$', ...path].join('.')],
    keepStack: false,
    separator: '',
  });
  const rows: TableRow[] = [];
  let [count, depth, rowLength, row] = [0, 0, 0, ''];
  parser.onValue = () => rows.push(rowOf(++count, row));
  tokenizer.onToken = (info) => {
    const { token, value } = info;
    if (depth <= path.length) [row, rowLength] = ['', 0];
    row += token === TokenType.STRING ? JSON.stringify(value) : String(value);
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) depth += 1;
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth -= 1;
    if (depth > MAX_DEPTH) throw badData(`Row ${count + 1} ${TOO_DEEP}`);
    parser.write(info);
  };

  try {
    for await (const text of source.textFrom(0)) {
      tokenizer.write(text);
      if ((rowLength += text.length) > MAX_ROW_LENGTH)
        throw badData(`Row ${count + 1} ${TOO_LONG}`);
      yield rows.splice(0);
    }
    tokenizer.end();
    parser.end();
  } catch (error) {
    if (error instanceof CliError) throw error;
    throw badData(
      `The JSON is broken or cut short after row ${count}: ${(error as Error).message}`,
    );
  }
  if (count === 0 && path.length > 1)
    throw badData(`--rows ${quoted(path.slice(0, -1).join('.'))} names no list that has a row.`);
}
