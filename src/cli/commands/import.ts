import { FoldGateError, type FoldGate, type InvalidRow } from '../../index';
import { badData } from '../cli-error';
import { Columns, type ColumnOptions } from '../import/columns';
import { csvRecords } from '../import/csv';
import { isJson, jsonRecords } from '../import/json-lines';
import { RowMapper, type MappingOptions } from '../import/row-mapper';
import { openSource } from '../import/source';
import { openGate, readPolicy, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { printCounts } from '../tables';
import { printError, quoted } from '../terminal';

interface ImportOptions extends CommonOptions, ColumnOptions, MappingOptions {
  encoding: string;
  policy?: string;
  skipInvalid?: boolean;
  dryRun?: boolean;
}

const SKIPPED_ROWS_SHOWN = 100;

export async function importFile(path: string, options: ImportOptions): Promise<void> {
  const { skipInvalid, dryRun } = options;
  const columns = new Columns(options);
  const mapper = new RowMapper(options);
  // The header is checked first, so that the wrong file or mapping creates no database.
  using source = await openSource(path, options.encoding);
  const { records, header } = isJson(path, source)
    ? jsonRecords(source, columns)
    : csvRecords(source, columns);
  const { hasTimes, unused } = columns.check(header);
  await using gate = await openDestination(options);

  const invalid: InvalidRow[] = [];
  const onInvalid = (row: InvalidRow) =>
    void (invalid.length < SKIPPED_ROWS_SHOWN && invalid.push(row));
  const counts = await withProgress((onProgress) =>
    gate.importEvents(mapper.rowsOf(records, hasTimes), {
      skipInvalid,
      dryRun,
      sourceId: source.hash,
      onInvalid,
      onProgress,
    }),
  ).catch((error: unknown) => {
    if (!(error instanceof FoldGateError) || error.code !== 'INVALID_INPUT') throw error;
    const remedy = skipInvalid ? [] : ['Fix that, or add --skip-invalid to import the other rows.'];
    throw badData([error.message, ...mapper.advice(), ...remedy].join('\n'));
  });

  const notes = [
    ...invalid.map(({ line, problem }) => `Skipped line ${line}: ${problem}`),
    ...mapper.advice(),
  ];
  if (unused.length > 0 && !options.json)
    notes.push(`Columns not used: ${unused.map(quoted).join(', ')}`);
  notes.forEach(printError);
  printCounts(
    { ...counts, read: counts.read + mapper.skipped, skipped: counts.skipped + mapper.skipped },
    options,
  );
}

async function openDestination(options: ImportOptions): Promise<FoldGate> {
  const policy = await readPolicy(options.policy);
  try {
    return await openGate(options, { policy, migrate: !options.dryRun });
  } catch (error) {
    if (!options.dryRun || !(error instanceof FoldGateError) || error.schemaVersion !== 0)
      throw error;
    // A dry run creates nothing, so an empty database stands in for one that is not there yet.
    return openGate({ db: ':memory:' }, { policy, migrate: true });
  }
}
