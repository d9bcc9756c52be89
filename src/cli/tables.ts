import { getBorderCharacters, table } from 'table';
import { plain, print, printJson } from './terminal';

type Cell = string | number;

const textOf = (cell: Cell) =>
  typeof cell === 'string' ? plain(cell) : cell.toLocaleString('en-US');

export function printTable(rows: Cell[][]): void {
  const text = table(
    rows.map((row) => row.map(textOf)),
    {
      border: getBorderCharacters('void'),
      columnDefault: { paddingLeft: 0, paddingRight: 2 },
      drawHorizontalLine: () => false,
    },
  );
  print(
    text
      .split('\n')
      .map((line) => line.trimEnd())
      .join('\n')
      .trimEnd(),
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

export const decimal = (value: number) => value.toFixed(6);
export const isoTime = (epochMs: number) => new Date(epochMs).toISOString();
