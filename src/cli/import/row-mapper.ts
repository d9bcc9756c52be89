import { SIGNALS, type ImportRow, type Signal } from '../../index';
import { badData, badUsage, CliError } from '../cli-error';
import { quoted } from '../terminal';
import { timeReader, type TimeOptions } from '../times';
import { normalized, type Field, type SourceRecord } from './columns';

export interface MappingOptions extends TimeOptions {
  signal?: string[];
  profile?: string;
  namespace?: string;
}

const UNMAPPED_VALUES_SHOWN = 20;

const signalNamed = (name: string) =>
  SIGNALS.find((signal) => normalized(signal) === normalized(name));

/** Turns a file's values into events. The library checks them. */
export class RowMapper {
  /** The rows dropped on purpose. */
  skipped = 0;
  private readonly signals = new Map<string, Signal | 'skip'>(
    SIGNALS.map((signal) => [signal, signal]),
  );
  private readonly unmapped = new Set<string>();
  private readonly readTime: (text: string) => Date;

  constructor(private readonly options: MappingOptions) {
    this.readTime = timeReader(options);
    for (const pair of options.signal ?? []) {
      const [, value, name = ''] = /^(.*)=(.*)$/s.exec(pair) ?? [];
      const signal = normalized(name) === 'skip' ? 'skip' : signalNamed(name);
      if (value === undefined || !signal) {
        throw badUsage(
          `--signal ${quoted(pair)} must be VALUE=SIGNAL. The signals are ${SIGNALS.join(', ')} and skip.`,
        );
      }
      this.signals.set(value, signal);
      if (!this.signals.has(value.toLowerCase())) this.signals.set(value.toLowerCase(), signal);
    }
  }

  async *rowsOf(
    records: AsyncIterable<SourceRecord>,
    hasTimes: boolean,
  ): AsyncGenerator<ImportRow> {
    for await (const record of records) {
      let row: ImportRow | undefined;
      try {
        row = 'problem' in record ? record : this.rowOf(record.line, record.values, hasTimes);
      } catch (error) {
        if (!(error instanceof CliError)) throw error;
        row = { line: record.line, problem: error.message };
      }
      if (row) yield row;
      else this.skipped += 1;
    }
  }

  advice(): string[] {
    if (this.unmapped.size === 0) return [];
    const values = [...this.unmapped].map(quoted).join(', ');
    return [
      `Signal values with no mapping: ${values}. Map each with --signal VALUE=SIGNAL. The signals are ${SIGNALS.join(', ')} and skip.`,
    ];
  }

  private rowOf(
    line: number,
    values: Partial<Record<Field, unknown>>,
    hasTimes: boolean,
  ): ImportRow | undefined {
    const signal = this.signalOf(textOf(values.signal) ?? '');
    if (signal === 'skip') return undefined;
    const at = textOf(values.at);
    // Dating some rows now would give old events their full weight.
    if ((at !== undefined) !== hasTimes) {
      throw badData(
        hasTimes
          ? 'it has no time, though other rows do.'
          : 'it has a time, though the first rows do not.',
      );
    }
    const mode = textOf(values.mode);
    const weight = textOf(values.weight);
    return {
      line,
      profileId: this.options.profile ?? idOf(values.profileId) ?? null,
      namespace: this.options.namespace ?? idOf(values.namespace),
      targetId: idOf(values.targetId),
      signal,
      at: at === undefined ? undefined : this.readTime(at),
      id: idOf(values.id),
      actorId: idOf(values.actorId),
      query: idOf(values.query),
      requestId: idOf(values.requestId),
      metadata: present(values.metadata),
      mode,
      weight: weight === undefined ? undefined : Number(weight.replace(',', '.')),
      claim: present(values.claim),
    } as ImportRow;
  }

  private signalOf(value: string): Signal | 'skip' {
    const signal =
      this.signals.get(value) ??
      this.signals.get(value.toLowerCase()) ??
      this.signals.get(signalNamed(value) ?? value);
    if (signal) return signal;
    if (this.unmapped.size < UNMAPPED_VALUES_SHOWN) this.unmapped.add(value);
    throw badData(`the signal ${quoted(value)} has no mapping.`);
  }
}

function present(value: unknown): unknown {
  return value === null || value === '' ? undefined : value;
}

function textOf(value: unknown): string | undefined {
  if (present(value) === undefined) return undefined;
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}

/** A whole number is taken as its digits. Anything else is left for the library to refuse. */
function idOf(value: unknown): unknown {
  return typeof value === 'number' && /^-?\d+$/.test(String(value))
    ? String(value)
    : present(value);
}
