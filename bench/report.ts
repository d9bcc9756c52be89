import { format } from 'prettier';

export const whole = (value: number) => Math.round(value).toLocaleString('en-US');
export const ratio = (value: number, base: number) => `${(value / base).toFixed(2)}x`;
export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** Prints a Markdown table, as the docs hold it. */
export async function printTable(title: string, [header, ...rows]: string[][]): Promise<void> {
  const alignment = header!.map((_, column) => (column === 0 ? '-' : '-:'));
  const lines = [header!, alignment, ...rows].map((cells) => `|${cells.join('|')}|`);
  console.log(await format(`### ${title}\n\n${lines.join('\n')}`, { parser: 'markdown' }));
}
