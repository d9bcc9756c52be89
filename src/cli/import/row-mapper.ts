import type { ImportSource, InvalidRow } from '../../index';
import { badData, badUsage, CliError } from '../cli-error';
import { timeReader, type TimeOptions } from '../times';
import { idOf, present, textOf, valueOfCell } from './cells';
import { Columns, pairsOf, statedColumns } from './columns';
import type { Field } from './fields';
import { eventRows } from './event-rows';
import type { Item } from './items';
import { requestRows } from './request-rows';
import type { Cells, RowKind } from './row-kind';
import { isSameValue, Signals } from './signals';
import type { Table, TableRow } from './table';

export interface MappingOptions extends TimeOptions {
  requests?: boolean;
  column?: string[];
  where?: string[];
  signal?: string[];
  listSeparator?: string;
  profile?: string;
  namespace?: string;
  actor?: string;
}

/** The library checks it. */
export type MappedRow = Record<string, unknown> | InvalidRow;

/** A CSV's columns are checked after this many rows, so that a wrong mapping fails early. */
const EARLY_CHECK_ROWS = 100;

/** Warnings for ids that look like other ids, but do not equal them. */
const ODD_IDS = [
  [/^\s|\s$/, 'Some ids begin or end with a space. They were kept so.'],
  [/[\u0300-\u036f]/, 'Some ids have an accent as a separate character (NFD). They were kept so.'],
] as const;

/** Turns the rows of files into events or requests. */
export class RowMapper {
  /** The rows dropped on purpose. */
  skipped = 0;
  readonly idWarnings = new Set<string>();
  readonly signals: Signals;
  readonly kind: RowKind;
  readonly stated: ReadonlyMap<Field, string>;
  /** For each path, the values of which a row must have one. */
  private readonly wanted = new Map<string, string[]>();
  private readonly readTime: (text: string) => Date;

  constructor(private readonly options: MappingOptions) {
    this.signals = new Signals(options.signal);
    if (options.requests && options.signal)
      throw badUsage(
        '--signal is for events. With --requests, the column used says what was used.',
      );
    const { listSeparator } = options;
    this.kind = options.requests
      ? requestRows(listSeparator)
      : eventRows(this.signals, listSeparator);
    const pairs = [...(options.column ?? []), ...(options.actor ? ['actorId='] : [])];
    this.stated = statedColumns(pairs, this.kind.fields);
    this.readTime = timeReader(options);
    for (const [path, value] of pairsOf('--where', 'NAME=VALUE', options.where))
      this.wanted.set(path, [...(this.wanted.get(path) ?? []), value]);
  }

  newColumns(): Columns {
    return new Columns(this.kind.fields, this.stated, [...this.wanted.keys()]);
  }

  /** Gives the rows in the batches in which the table gives them. */
  async *rowsOf(table: Table, columns: Columns, source: ImportSource): AsyncGenerator<MappedRow[]> {
    const needed: Field[] = [...this.kind.needed];
    if (this.options.profile === undefined) needed.push('profileId');

    let firstUntimed = 0;
    for await (const rows of table.rows) {
      const mapped: MappedRow[] = [];
      for (const row of rows) {
        const { line } = row;
        try {
          for (const each of this.map(row, columns, table)) {
            if (each.at === undefined) firstUntimed ||= line;
            mapped.push(Object.assign(each, { line, source }));
          }
        } catch (error) {
          if (!(error instanceof CliError)) throw error;
          mapped.push({ line, source, problem: error.message, field: error.field });
        }
        if (table.isCsv && columns.rowsRead === EARLY_CHECK_ROWS)
          columns.check(needed, { isAtEnd: false });
      }
      yield mapped;
    }
    if (columns.rowsRead > 0) columns.check(needed, { isAtEnd: true });
    if (firstUntimed && columns.has('at')) {
      throw badData(
        `There is no time in ${table.unit} ${firstUntimed}, though later rows have one. Give --column at=at to count such rows as invalid.`,
      );
    }
  }

  private map(row: TableRow, columns: Columns, table: Table) {
    if ('problem' in row) throw badData(row.problem);
    let values: Item['values'] | undefined;
    let isKept = true;
    try {
      values = columns.read(row.values);
      const items = this.kind.itemsOf(values, cellsOf(values, columns, table), columns.pathOf);
      const kept = items
        .filter((item) => this.isWanted(item))
        .map((item) => this.mapItem(cellsOf(item.values, columns, table), item.idEnding, columns))
        .filter((each) => each !== undefined);
      this.skipped += Math.max(1, items.length) - kept.length;
      isKept = kept.length > 0;
      return kept;
    } finally {
      columns.note(row.values, values, isKept);
    }
  }

  private isWanted({ values }: Item): boolean {
    for (const [path, wanted] of this.wanted) {
      const texts = [values.get(path)].flat().map((value) => textOf(value) ?? '');
      if (!wanted.some((value) => texts.some((text) => isSameValue(value, text)))) return false;
    }
    return true;
  }

  private mapItem(cells: Cells, idEnding: string, columns: Columns) {
    const row = this.kind.rowOf(cells, idEnding);
    if (!row) return undefined;
    const at = textOf(cells.value('at'));
    // Dating some rows now would give old events their full weight.
    if (at === undefined && (columns.has('at') || this.stated.get('at')))
      throw badData('it has no time, though the file has a column for that.');
    Object.assign(row, {
      profileId: this.options.profile ?? idOf(cells.value('profileId')) ?? null,
      namespace: this.options.namespace ?? idOf(cells.value('namespace')),
      at: at === undefined ? undefined : this.readTime(at),
      actorId: idOf(cells.value('actorId')),
      query: idOf(cells.value('query')),
      embedding: cells.value('embedding'),
      requestId: idOf(cells.value('requestId')),
      metadata: cells.value('metadata'),
    });
    const ids = [row.profileId, row.actorId, row.targetId].concat(row.shown);
    for (const [pattern, warning] of ODD_IDS)
      if (ids.some((id) => typeof id === 'string' && pattern.test(id)))
        this.idWarnings.add(warning);
    return row;
  }
}

function cellsOf(values: Item['values'], { pathOf }: Columns, { isCsv = false }: Table): Cells {
  const raw = (field: Field) => values.get(pathOf.get(field) ?? '');
  return {
    isCsv,
    isOfExport: values.has('mode'),
    raw,
    value(field) {
      const value = present(raw(field));
      return isCsv && typeof value === 'string' ? valueOfCell(field, value) : value;
    },
  };
}
