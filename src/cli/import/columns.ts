import { badData, badUsage } from '../cli-error';
import { listOf, quoted } from '../terminal';
import { lookalikeProblems } from './lookalikes';
import { nameFor, normalized, restOf, valueAt } from './paths';
import { SeenColumns } from './seen-columns';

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
  'askerId',
  'metadata',
  'mode',
  'weight',
  'claim',
  'sharedBy',
  'queryErased',
  'moved',
  'sketch',
  'rankingOnly',
  'basePosition',
] as const;
export type Field = (typeof FIELDS)[number];

/** An export has these beside the fields. */
const RESULTS = [
  'eventId',
  'receivedAt',
  'kind',
  'reason',
  'effectiveWeight',
  'massBefore',
  'massAfter',
];

/** A bound for files whose rows have ever new names. */
const MAX_SHAPES = 1000;

export function pairsOf(
  flag: string,
  form: string,
  pairs: readonly string[] = [],
): [string, string][] {
  return pairs.map((pair) => {
    const [, name, value] = /^(.+?)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw badUsage(`${flag} ${quoted(pair)} must be ${form}.`);
    return [name, value!];
  });
}

/** The paths that `--column` gives. An empty one says that the field has no column. */
export function statedColumns(pairs: readonly string[] | undefined): Map<Field, string> {
  return new Map(
    pairsOf('--column', 'FIELD=COLUMN', pairs).map(([name, path]) => {
      const field = FIELDS.find((known) => normalized(known) === normalized(name));
      if (field) return [field, path];
      throw badUsage(`--column has no field ${quoted(name)}. The fields are ${FIELDS.join(', ')}.`);
    }),
  );
}

/** Reads values out of one file's rows by their paths, and notes which columns the file has. */
export class Columns {
  rowsRead = 0;
  readonly pathOf = new Map<Field, string>();
  private readonly paths: string[];
  private readonly found = new Set<string>();
  private readonly seen = new SeenColumns();
  /** For each list of names that a row has had, where the paths begin in it. */
  private readonly shapes = new Map<string, { path: string; name: string; rest: string }[]>();

  constructor(
    private readonly stated: ReadonlyMap<Field, string>,
    private readonly otherPaths: readonly string[],
  ) {
    // A column that is mapped to one field, such as "id" to targetId, is no longer taken by its name.
    const taken = new Set([...stated.values()].map(normalized));
    for (const field of FIELDS) {
      const path = stated.get(field) ?? (taken.has(normalized(field)) ? '' : field);
      if (path !== '') this.pathOf.set(field, path);
    }
    this.paths = [...new Set([...this.pathOf.values(), ...otherPaths])];
  }

  has(field: Field): boolean {
    return this.found.has(this.pathOf.get(field) ?? '');
  }

  /** The row's values by path. */
  read(row: object): Map<string, unknown> {
    const names = Object.keys(row);
    this.rowsRead += 1;
    this.seen.note(row);
    const values = new Map<string, unknown>();
    for (const { path, name, rest } of this.startsIn(names)) {
      const value = valueAt((row as Record<string, unknown>)[name], rest);
      if (value === undefined) continue;
      values.set(path, value);
      if (rest === '' || !Array.isArray(value) || value.some((item) => item !== undefined))
        this.found.add(path);
    }
    return values;
  }

  /** Refuses a file that lacks a needed column, or whose times or people would be dropped unnoticed. */
  check(needed: readonly Field[], { isAtEnd }: { isAtEnd: boolean }): void {
    const wanted = [...new Set([...needed, ...this.stated.keys()])].filter(
      (field) => this.pathOf.has(field) || needed.includes(field),
    );
    // A nested value may first come in a later row.
    const isMissing = (path = '') => !this.found.has(path) && (isAtEnd || !path.includes('.'));
    const missing = [
      ...wanted
        .filter((field) => isMissing(this.pathOf.get(field)))
        .map((field) => ({ path: this.pathOf.get(field) ?? field, remedy: remedyFor(field) })),
      ...this.otherPaths.filter(isMissing).map((path) => ({ path, remedy: '--where NAME=VALUE' })),
    ];
    if (missing.length > 0) {
      // Where two names could be one column, no row was read, and this throws to say so.
      if (this.shapes.size === 0) this.startsIn([...this.seen.leaves().keys()]);
      const list = this.seen.firstListOfObjects();
      const remedies = missing.map(({ remedy }) => remedy).join(' and ');
      const mayBeWrapped = this.rowsRead === 1 && list !== undefined;
      throw badData(
        [
          `There is no column for ${listOf(missing.map(({ path }) => path))}.`,
          `The file has ${listOf([...this.seen.leaves().keys()])}.`,
          mayBeWrapped
            ? `If the rows are in ${quoted(list)}, give --rows ${quoted(list)}. Otherwise give ${remedies}.`
            : `Give ${remedies}.`,
        ].join(' '),
      );
    }
    const open = (['at', 'actorId'] as const).filter(
      (field) => !this.has(field) && !this.stated.has(field),
    );
    const problems = lookalikeProblems(open, this.unused());
    if (problems.length > 0) throw badData(problems.join('\n'));
  }

  unused(): Map<string, unknown> {
    const isUsed = (name: string) =>
      RESULTS.includes(name) ||
      this.paths.some(
        (path) => restOf(path, name) !== undefined || restOf(name, path) !== undefined,
      );
    return new Map([...this.seen.leaves()].filter(([name]) => !isUsed(name)));
  }

  private startsIn(names: string[]) {
    const shape = names.join('\0');
    let starts = this.shapes.get(shape);
    if (starts) return starts;
    starts = this.paths.flatMap((path) => {
      const name = nameFor(path, names);
      return name === undefined ? [] : { path, name, rest: restOf(path, name)! };
    });
    if (this.shapes.size < MAX_SHAPES) this.shapes.set(shape, starts);
    return starts;
  }
}

function remedyFor(field: Field): string {
  const forAllRows = {
    profileId: ' (or --profile ID)',
    signal: ' (or --signal SIGNAL, for all rows)',
  };
  return `--column ${field}=NAME${field in forAllRows ? forAllRows[field as keyof typeof forAllRows] : ''}`;
}
