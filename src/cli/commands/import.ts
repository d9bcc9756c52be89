import { resolve } from 'node:path';
import {
  FoldGateError,
  importInto,
  importRequestsInto,
  type ImportCounts,
  type InvalidRow,
  type RequestImportCounts,
} from '../../index';
import { badData, badUsage, CliError } from '../cli-error';
import type { Field } from '../import/fields';
import { csvTable } from '../import/csv';
import type { LayoutOptions } from '../import/csv-layout';
import { isJson, jsonTable } from '../import/json';
import { RowMapper, type MappedRow, type MappingOptions } from '../import/row-mapper';
import { openSource } from '../import/source';
import { readPolicy, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { printCounts } from '../tables';
import { counted, listOf, printError, quoted } from '../terminal';

interface ImportOptions extends CommonOptions, LayoutOptions, MappingOptions {
  encoding: string;
  rows?: string;
  policy?: string;
  skipInvalid?: boolean;
  dryRun?: boolean;
}

const SKIPPED_ROWS_SHOWN = 100;
const EDITED_IN_PLACE =
  "If the export edits its rows in place, map actorId and waive the ids with --column id= so that each person's latest vote counts.";
const NOT_A_COUNT =
  'A weight is not a count: it says how much one event matters, up to the cap. Totals cannot be imported, so export a row for each event.';
const ONE_ROW_EACH =
  'With --requests, a row is a whole request. If the column requestId holds something else, waive it with --column requestId=';
const LISTS =
  "--list-separator splits each cell, and skips a row with no target. With --list-separator '', each cell is one id as written.";
/** A column of one of these names is read without being asked for, and may mean something else. */
const TAKEN_BY_NAME = [
  'mode',
  'weight',
  'claim',
  'metadata',
  'query',
  'embedding',
  'namespace',
  'requestId',
  'id',
];

export async function importFiles(paths: string[], options: ImportOptions): Promise<void> {
  const { db: database, schema, skipInvalid, dryRun, actor: actorId } = options;
  if (new Set(paths.map((path) => resolve(path))).size < paths.length)
    throw badUsage('A file is given twice, so its rows would count twice.');
  const mapper = new RowMapper(options);
  const policy = await readPolicy(options.policy);
  const [warnings, advice, invalid] = [new Set<string>(), new Set<string>(), [] as string[]];

  async function* rows(): AsyncGenerator<MappedRow> {
    for (const path of paths) {
      const name = paths.length > 1 ? quoted(path) : '';
      try {
        const warn = (text: string) => warnings.add(name ? `${name}: ${text}` : text);
        for await (const many of rowsOfFile(path, name, options, mapper, warn))
          for (const row of many) yield row;
      } catch (error) {
        if (!(error instanceof CliError) || error.exitCode !== 1) throw error;
        throw badData(
          `Nothing was imported from ${quoted(path)}${name && ' or the other files'}.\n${error.message}`,
        );
      }
    }
  }
  function onInvalid({ line, source, problem, field = '', code }: InvalidRow): void {
    if (invalid.length < SKIPPED_ROWS_SHOWN)
      invalid.push(`Skipped ${source!.placeOf(line)}: ${problem}`);
    if (field === 'weight') advice.add(NOT_A_COUNT);
    if (field === 'list') advice.add(LISTS);
    if (code === 'ID_CONFLICT') advice.add(options.requests ? ONE_ROW_EACH : EDITED_IN_PLACE);
    else if (TAKEN_BY_NAME.includes(field) && !mapper.stated.has(field as Field))
      advice.add(`If the column ${field} holds something else, waive it with --column ${field}=`);
  }
  const allAdvice = () => [...advice, ...mapper.signals.advice()];

  const importAll = options.requests ? importRequestsInto : importInto;
  const counts = await withProgress<ImportCounts | RequestImportCounts>((onProgress) =>
    importAll({ database, schema, policy }, rows() as AsyncIterable<never>, {
      skipInvalid,
      dryRun,
      actorId,
      onInvalid,
      onProgress,
    }),
  ).catch((error: unknown) => {
    if (!(error instanceof FoldGateError) || error.code !== 'INVALID_INPUT') throw error;
    const remedy =
      skipInvalid || error.field === 'used' || allAdvice().length > 0
        ? []
        : ['Fix that, or add --skip-invalid to import only the other rows.'];
    throw badData([error.message, ...allAdvice(), ...remedy].join('\n'));
  });

  if (counts.invalid > invalid.length)
    invalid.push(`Skipped ${counts.invalid - invalid.length} more.`);
  if (counts.read === 0 && mapper.skipped > 0)
    warnings.add('Every row was skipped. Check --where and --signal.');
  if (counts.deduped > 0) {
    const ratings = options.requests
      ? ''
      : ' If these are the ratings of another person, import them again with --actor NAME.';
    warnings.add(
      `Some rows were imported before. Files that hold different events of the same times belong in one command.${ratings}`,
    );
  }
  if (counts.tooOld) {
    const rows = `${counted(counts.tooOld, 'row')} ${counts.tooOld === 1 ? 'is' : 'are'}`;
    warnings.add(
      `${rows} too old for ranking, which remembers a use for 52 half-lives: a year, by default.`,
    );
  }
  if ('notShown' in counts && counts.notShown > 0)
    warnings.add('Some used targets were left out, because their row did not show them.');
  [
    ...invalid,
    ...allAdvice(),
    ...mapper.signals.warnings(),
    ...mapper.idWarnings,
    ...warnings,
  ].forEach(printError);
  printCounts(
    { ...counts, read: counts.read + mapper.skipped, skipped: counts.skipped + mapper.skipped },
    options,
  );
}

/** `name` is how messages call the file. It is empty if there is only one. */
async function* rowsOfFile(
  path: string,
  name: string,
  options: ImportOptions,
  mapper: RowMapper,
  warn: (message: string) => void,
): AsyncGenerator<MappedRow[]> {
  using source = await openSource(path, options.encoding);
  const columns = mapper.newColumns();
  const mainField = mapper.kind.needed[0]!;
  const table =
    options.rows !== undefined || isJson(path, source)
      ? jsonTable(source, options.rows)
      : csvTable(source, options, columns.pathOf.get(mainField) ?? mainField, warn);

  let id = '';
  const placeOf = (line: number) => `${table.unit} ${line}${name && ` of ${name}`}`;
  yield* mapper.rowsOf(table, columns, { id: () => id, placeOf });
  id = source.hash();
  const unused = [...columns.unused().keys()];
  if (unused.length > 0) warn(`Columns not used: ${listOf(unused)}`);
}
