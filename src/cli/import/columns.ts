import { badData, badUsage } from '../cli-error';
import { listOf, quoted } from '../terminal';
import type { Field } from './fields';
import { lookalikeProblems } from './lookalikes';
import { nameFor, normalized, restOf, valueAt } from './paths';
import { isBlank, SeenColumns } from './seen-columns';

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
export function statedColumns(
  pairs: readonly string[] | undefined,
  fields: readonly Field[],
): Map<Field, string> {
  return new Map(
    pairsOf('--column', 'FIELD=COLUMN', pairs).map(([name, path]) => {
      const field = fields.find((known) => normalized(known) === normalized(name));
      if (field) return [field, path];
      throw badUsage(`--column has no field ${quoted(name)}. The fields are ${fields.join(', ')}.`);
    }),
  );
}

/** Reads values out of one file's rows by their paths, and notes which columns the file has. */
export class Columns {
  rowsRead = 0;
  readonly pathOf = new Map<Field, string>();
  private readonly paths: string[];
  private readonly found = new Set<string>();
  private readonly seen = { kept: new SeenColumns(), skipped: new SeenColumns() };
  /** The paths at which a row that is kept has had a value. */
  private readonly filled = new Set<string>();
  /** For each list of names that a row has had, where the paths begin in it. */
  private readonly shapes = new Map<string, { path: string; name: string; rest: string }[]>();

  constructor(
    fields: readonly Field[],
    private readonly stated: ReadonlyMap<Field, string>,
    private readonly otherPaths: readonly string[],
  ) {
    // A column that is mapped to one field, such as "id" to targetId, is no longer taken by its name.
    const taken = new Set([...stated.values()].map(normalized));
    for (const field of fields) {
      // Beside a click, a column of that name may as well hold the target's vector.
      const isUnclear = field === 'embedding' && fields.includes('targetId');
      const path = stated.get(field) ?? (isUnclear || taken.has(normalized(field)) ? '' : field);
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

  /** Advice is drawn only from the rows that are to be imported. */
  note(row: object, values: ReadonlyMap<string, unknown> | undefined, isKept: boolean): void {
    this.seen[isKept ? 'kept' : 'skipped'].note(row);
    if (isKept)
      for (const [path, value] of values ?? []) if (!isBlank(value)) this.filled.add(path);
  }

  /** Refuses a file that lacks a needed column, or whose times, people or queries would be dropped unnoticed. */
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
      const names = [...this.leaves().keys()];
      if (this.shapes.size === 0) this.startsIn(names);
      const list = this.seen.kept.firstListOfObjects() ?? this.seen.skipped.firstListOfObjects();
      const remedies = missing.map(({ remedy }) => remedy).join(' and ');
      const mayBeWrapped = this.rowsRead === 1 && list !== undefined;
      throw badData(
        [
          `There is no column for ${listOf(missing.map(({ path }) => path))}.`,
          `The file has ${listOf(names)}.`,
          mayBeWrapped
            ? `If the rows are in ${quoted(list)}, give --rows ${quoted(list)}. Otherwise give ${remedies}.`
            : `Give ${remedies}.`,
        ].join(' '),
      );
    }
    const isRead = (field: Field) =>
      isAtEnd ? this.filled.has(this.pathOf.get(field) ?? '') : this.has(field);
    const open = (['at', 'actorId', 'query'] as const).filter(
      (field) => !isRead(field) && !this.stated.has(field),
    );
    const withValues = [...this.seen.kept.leaves()].filter(([, sample]) => !isBlank(sample));
    const problems = lookalikeProblems(open, this.unused(withValues));
    if (problems.length > 0) throw badData(problems.join('\n'));
  }

  unused(leaves: Iterable<[string, unknown]> = this.leaves()): Map<string, unknown> {
    const isUsed = (name: string) =>
      RESULTS.includes(name) ||
      this.paths.some(
        (path) => restOf(path, name) !== undefined || restOf(name, path) !== undefined,
      );
    return new Map([...leaves].filter(([name]) => !isUsed(name)));
  }

  private leaves(): Map<string, unknown> {
    return new Map([...this.seen.kept.leaves(), ...this.seen.skipped.leaves()]);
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
