import { badData, CliError } from './cli-error';
import { idOf, valueOfCell } from './import/cells';
import { csvTable } from './import/csv';
import { listIn } from './import/lists';
import { isJson, jsonTable } from './import/json';
import { nameFor } from './import/paths';
import { openSource } from './import/source';
import type { TableRow } from './import/table';
import { printError } from './terminal';

/** The library refuses more than this, so there is no need to read on. */
const MAX_ROWS = 100_000;
const REMEDY = 'The first line must name the columns "from" and "to".';

/** Reads the files that import reads. The library checks the ids. */
export async function readMoves(path: string, encoding: string) {
  using source = await openSource(path, encoding);
  const table = isJson(path, source)
    ? jsonTable(source, undefined)
    : csvTable(source, { remedy: REMEDY }, 'from', printError);

  function moveIn(row: TableRow) {
    if ('problem' in row) throw badData(row.problem);
    const [from, to] = ['from', 'to'].map((column) => {
      const name = nameFor(column, Object.keys(row.values));
      if (name === undefined) throw badData(`it has no column "${column}".`);
      const value = (row.values as Record<string, unknown>)[name];
      return table.isCsv ? valueOfCell('targetId', value as string) : value;
    });
    const targets = [table.isCsv ? listIn(to as string) : to].flat().map(idOf);
    if (targets.length === 0 || targets.includes(undefined))
      throw badData('"to" is empty. To drop the feedback on a target, use `foldgate reset`.');
    return { from: idOf(from) as string, to: targets as string[] };
  }

  const moves: { from: string; to: string[] }[] = [];
  const places: string[] = [];
  for await (const rows of table.rows) {
    for (const row of rows) {
      places.push(`${table.unit} ${row.line}`);
      try {
        if (moves.push(moveIn(row)) > MAX_ROWS)
          throw badData(`a file holds at most ${MAX_ROWS} rows. Split it.`);
      } catch (error) {
        if (!(error instanceof CliError)) throw error;
        throw badData(`${places.at(-1)}: ${error.message}`);
      }
    }
  }
  if (moves.length === 0) throw badData('It has no moves.');
  return { moves, places };
}
