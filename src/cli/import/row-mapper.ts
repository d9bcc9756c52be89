import type { ImportRow, ImportSource } from '../../index';
import { badData, CliError } from '../cli-error';
import { timeReader, type TimeOptions } from '../times';
import { valueOfCell } from './cells';
import { Columns, pairsOf, statedColumns, type Field } from './columns';
import { itemsOf, type Item } from './items';
import { isSameValue, numberIn, Signals } from './signals';
import type { Table, TableRow } from './table';

export interface MappingOptions extends TimeOptions {
  column?: string[];
  where?: string[];
  signal?: string[];
  profile?: string;
  namespace?: string;
  actor?: string;
}

/** A CSV's columns are checked after this many rows, so that a wrong mapping fails early. */
const EARLY_CHECK_ROWS = 100;

/** Warnings for ids that look like other ids, but do not equal them. */
const ODD_IDS = [
  [/^\s|\s$/, 'Some ids begin or end with a space. They were kept so.'],
  [/[\u0300-\u036f]/, 'Some ids have an accent as a separate character (NFD). They were kept so.'],
] as const;

/** Turns the rows of files into events. The library checks them. */
export class RowMapper {
  /** The rows dropped on purpose. */
  skipped = 0;
  readonly idWarnings = new Set<string>();
  readonly signals: Signals;
  readonly stated: ReadonlyMap<Field, string>;
  /** For each path, the values of which a row must have one. */
  private readonly wanted = new Map<string, string[]>();
  private readonly readTime: (text: string) => Date;

  constructor(private readonly options: MappingOptions) {
    this.signals = new Signals(options.signal);
    this.stated = statedColumns([
      ...(options.column ?? []),
      ...(options.actor ? ['actorId='] : []),
    ]);
    this.readTime = timeReader(options);
    for (const [path, value] of pairsOf('--where', 'NAME=VALUE', options.where))
      this.wanted.set(path, [...(this.wanted.get(path) ?? []), value]);
  }

  newColumns(): Columns {
    return new Columns(this.stated, [...this.wanted.keys()]);
  }

  /** Gives the rows in the batches in which the table gives them. */
  async *rowsOf(table: Table, columns: Columns, source: ImportSource): AsyncGenerator<ImportRow[]> {
    const needed: Field[] = ['targetId'];
    if (this.signals.needsColumn) needed.push('signal');
    if (this.options.profile === undefined) needed.push('profileId');

    let firstUntimed = 0;
    for await (const rows of table.rows) {
      const mapped: ImportRow[] = [];
      for (const row of rows) {
        const { line } = row;
        try {
          for (const event of this.eventsOf(row, columns, table)) {
            if (event.at === undefined) firstUntimed ||= line;
            mapped.push(Object.assign(event, { line, source }) as unknown as ImportRow);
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

  private eventsOf(row: TableRow, columns: Columns, table: Table) {
    if ('problem' in row) throw badData(row.problem);
    const items = itemsOf(columns.read(row.values), columns.pathOf, table);
    const events = items
      .map((item) => this.eventOf(item, columns, table))
      .filter((event) => event !== undefined);
    this.skipped += Math.max(1, items.length) - events.length;
    for (const { profileId, targetId, actorId } of events)
      for (const [pattern, warning] of ODD_IDS)
        if ([profileId, targetId, actorId].some((id) => typeof id === 'string' && pattern.test(id)))
          this.idWarnings.add(warning);
    return events;
  }

  /** Gives `undefined` for a row that is to be skipped. */
  private eventOf({ values, idEnding }: Item, columns: Columns, { isCsv }: Table) {
    for (const [path, wanted] of this.wanted) {
      const texts = [values.get(path)].flat().map((value) => textOf(value) ?? '');
      if (!wanted.some((value) => texts.some((text) => isSameValue(value, text)))) return undefined;
    }
    const valueOf = (field: Field) => {
      const value = present(values.get(columns.pathOf.get(field) ?? ''));
      return isCsv && typeof value === 'string' ? valueOfCell(field, value) : value;
    };
    const said = valueOf('signal');
    if (typeof said === 'object' && this.signals.needsColumn)
      throw badData('the signal is a list or an object. Give the path of one value in it.');
    // In an export these two are not signals to be mapped. In any other log they may be.
    const isOfMove = values.has('mode') && (said === 'reset' || said === 'moved');
    const { signal, weight } = isOfMove
      ? { signal: said }
      : this.signals.meaningOf(textOf(said) ?? '');
    if (signal === 'skip') return undefined;

    const at = textOf(valueOf('at'));
    // Dating some rows now would give old events their full weight.
    if (at === undefined && (columns.has('at') || this.stated.get('at')))
      throw badData('it has no time, though the file has a column for that.');
    const ownWeight = weight === undefined ? textOf(valueOf('weight')) : undefined;
    // In any other log than an export, a column of such a name may mean something else.
    const ofExport = (field: Field) => (values.has('mode') ? valueOf(field) : undefined);
    const [sharedBy, basePosition] = [
      textOf(valueOf('sharedBy')),
      textOf(ofExport('basePosition')),
    ];
    const [targetId, id] = [idOf(valueOf('targetId')), idOf(valueOf('id'))];
    return {
      profileId: this.options.profile ?? idOf(valueOf('profileId')) ?? null,
      namespace: this.options.namespace ?? idOf(valueOf('namespace')),
      // In an export, a vote on a request that showed nothing has an empty target.
      targetId: targetId ?? (values.get('targetId') === '' && !isCsv ? '' : undefined),
      signal,
      at: at === undefined ? undefined : this.readTime(at),
      id: typeof id === 'string' ? id + idEnding : id,
      actorId: idOf(valueOf('actorId')),
      query: idOf(valueOf('query')),
      requestId: idOf(valueOf('requestId')),
      askerId: idOf(ofExport('askerId')),
      metadata: valueOf('metadata'),
      mode: textOf(valueOf('mode')),
      weight: ownWeight === undefined ? weight : numberIn(ownWeight),
      claim: valueOf('claim'),
      moved: signal === 'moved' ? valueOf('moved') : undefined,
      sharedBy: sharedBy === undefined ? undefined : numberIn(sharedBy),
      queryErased: isTrue(valueOf('queryErased')),
      rankingOnly: isTrue(ofExport('rankingOnly')),
      sketch: ofExport('sketch'),
      basePosition: basePosition === undefined ? undefined : numberIn(basePosition),
    };
  }
}

function present(value: unknown): unknown {
  return value === null || value === '' ? undefined : value;
}

const isTrue = (value: unknown) => textOf(value)?.toLowerCase() === 'true' || undefined;

function textOf(value: unknown): string | undefined {
  if (present(value) === undefined) return undefined;
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}

/** A whole number is taken as its digits. Anything else is left for the library to refuse. */
export function idOf(value: unknown): unknown {
  return typeof value === 'number' && /^-?\d+$/.test(String(value))
    ? String(value)
    : present(value);
}
