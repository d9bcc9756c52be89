import { Table } from 'console-table-printer';
import { plain, print, printJson } from './terminal';

type Cell = string | number;

const textOf = (cell: Cell) =>
  typeof cell === 'string' ? plain(cell) : cell.toLocaleString('en-US');

const NO_LINE = { left: '', mid: '', right: '', other: '' };

export function printTable(rows: Cell[][]): void {
  const [first = [], ...rest] = rows.map((row) => row.map(textOf));
  const table = new Table({
    columns: first.map((title, index) => ({ name: String(index), title, alignment: 'left' })),
    rows: rest.map((row) => ({ ...row })),
    style: { headerTop: NO_LINE, headerBottom: NO_LINE, tableBottom: NO_LINE, vertical: '' },
    shouldDisableColors: true,
  });
  const lines = table.render().split('\n');
  print(
    lines
      .map((line) => line.slice(1).trimEnd())
      .filter((line) => line !== '')
      .join('\n'),
  );
}

export function printCounts(
  counts: object,
  { json, dryRun }: { json?: boolean; dryRun?: boolean },
): void {
  if (json) return printJson(counts);
  printTable(Object.entries(counts));
  if (dryRun) print('This was a dry run: nothing was changed.');
}

const TEXT_WIDTH = 60;

/** The start of a long text. */
export function shortened(text = '', width = TEXT_WIDTH): string {
  const characters = [...text.slice(0, 2 * width + 2)];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : text;
}

/** Such as "1 event, 2 serves". */
export const listed = (counts: object) =>
  Object.entries(counts)
    .map(
      ([name, count]) =>
        `${textOf(count as number)} ${count === 1 ? name.replace(/s$/, '') : name}`,
    )
    .join(', ');

export const decimal = (value: number) => value.toFixed(3);
export const isoTime = (epochMs: number) => new Date(epochMs).toISOString();
