import { badData, badUsage } from '../cli-error';
import { quoted } from '../terminal';

const FIELDS = [
  'profileId',
  'namespace',
  'targetId',
  'signal',
  'at',
  'id',
  'actorId',
  'query',
  'requestId',
  'metadata',
  'mode',
  'weight',
  'claim',
] as const;
export type Field = (typeof FIELDS)[number];

/** A row's values by field, or why it could not be read. */
export type SourceRecord = { line: number } & (
  { values: Partial<Record<Field, unknown>> } | { problem: string }
);

export interface Records {
  readonly header: readonly string[];
  readonly records: AsyncIterable<SourceRecord>;
}

export interface ColumnOptions {
  column?: string[];
  profile?: string;
}

/** An export has these beside the fields. */
const RESULTS = [
  'eventid',
  'receivedat',
  'kind',
  'reason',
  'effectiveweight',
  'massbefore',
  'massafter',
];
const LOOKS_LIKE_TIME =
  /timestamp|datetime|^(event)?(time|date)|^(ts|when|created(at|on)?|occurredat)$/;

export const normalized = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** Which column holds which field. Case, spaces and underscores do not matter. */
export class Columns {
  /** An empty name says that the field has no column. */
  private readonly stated = new Map<Field, string>();
  private readonly fieldsByName = new Map<string, Field[]>();

  constructor(private readonly options: ColumnOptions) {
    for (const pair of options.column ?? []) {
      const [, name = '', column = ''] = /^(.*?)=(.*)$/s.exec(pair) ?? [];
      const field = FIELDS.find((known) => normalized(known) === normalized(name));
      if (!field)
        throw badUsage(
          `--column ${quoted(pair)} must be FIELD=COLUMN. The fields are ${FIELDS.join(', ')}.`,
        );
      this.stated.set(field, column);
    }
    // A column that is mapped to one field, such as "id" to targetId, is no longer taken by its name.
    for (const [field, column] of this.stated) {
      if (column !== '')
        this.fieldsByName.set(normalized(column), [...this.fieldsIn(column), field]);
    }
    for (const field of FIELDS) {
      if (!this.stated.has(field) && this.fieldsIn(field).length === 0)
        this.fieldsByName.set(normalized(field), [field]);
    }
  }

  fieldsIn(column: string): readonly Field[] {
    return this.fieldsByName.get(normalized(column)) ?? [];
  }

  /** Refuses a header that lacks a needed column, or whose times would be dropped unnoticed. */
  check(header: readonly string[]): { hasTimes: boolean; unused: string[] } {
    const found = new Set(header.flatMap((column) => this.fieldsIn(column)));
    const needed: Field[] = [
      'targetId',
      'signal',
      ...[...this.stated].flatMap(([field, column]) => (column ? field : [])),
    ];
    if (this.options.profile === undefined) needed.push('profileId');
    const missing = [...new Set(needed)].filter((field) => !found.has(field));
    if (missing.length > 0) {
      const remedies = missing.map(
        (field) => `--column ${field}=NAME${field === 'profileId' ? ' (or --profile ID)' : ''}`,
      );
      throw badData(
        `There is no column for ${missing.map((field) => quoted(this.stated.get(field) || field)).join(', ')}. The file has ${header.slice(0, 30).map(quoted).join(', ')}. Give ${remedies.join(' ')}.`,
      );
    }

    const unused = header.filter(
      (column) =>
        column !== '' &&
        this.fieldsIn(column).length === 0 &&
        !RESULTS.includes(normalized(column)),
    );
    const time = unused.find((column) => LOOKS_LIKE_TIME.test(normalized(column)));
    if (time !== undefined && !found.has('at') && !this.stated.has('at')) {
      throw badData(
        `The column ${quoted(time)} looks like the events' time, and without it old events would count as new. Give --column at=${quoted(time)}, or --column at= to date every row now.`,
      );
    }
    return { hasTimes: found.has('at'), unused };
  }
}
