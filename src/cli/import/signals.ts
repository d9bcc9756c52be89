import { SIGNALS, type Signal } from '../../index';
import { badData, badUsage } from '../cli-error';
import { listOf, quoted } from '../terminal';
import { normalized } from './paths';

export interface Meaning {
  readonly signal: Signal | 'skip';
  readonly weight?: number;
}

const NAMES = `The signals are ${SIGNALS.join(', ')} and skip.`;
const VALUES_SHOWN = 20;
const RANGES: Record<string, (value: number, bound: number) => boolean> = {
  '<': (value, bound) => value < bound,
  '<=': (value, bound) => value <= bound,
  '>': (value, bound) => value > bound,
  '>=': (value, bound) => value >= bound,
};

/** NaN for other text, for a number too long to compare, and for 1,234, which may mean two things. */
export function numberIn(typed: string): number {
  const text = typed.normalize('NFKC');
  const isPlain =
    /^[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i.test(text) &&
    !/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text);
  return isPlain ? Number(text.replace(',', '.')) : NaN;
}

/** Case does not matter, and numbers go by their value. */
export function isSameValue(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase() || numberIn(a) === numberIn(b);
}

const signalNamed = (name: string) =>
  SIGNALS.find((signal) => normalized(signal) === normalized(name));

function ruleOf(pair: string) {
  const [, value = '*', name = '', weight] = /^(?:(.*)=)?([^=:]*)(?::([^=]*))?$/s.exec(pair) ?? [];
  const signal = normalized(name) === 'skip' ? 'skip' : signalNamed(name);
  if (!signal) throw badUsage(`--signal ${quoted(pair)} must be SIGNAL or VALUE=SIGNAL. ${NAMES}`);
  if (weight !== undefined && !(signal.startsWith('implicit') && numberIn(weight) > 0))
    throw badUsage(
      `--signal ${quoted(pair)}: only an implicit signal takes a weight, and it must be above 0.`,
    );
  const [, comparison, bound = ''] = /^([<>]=?)\s*(.*)$/s.exec(value) ?? [];
  const range = Number.isNaN(numberIn(bound))
    ? undefined
    : (number: number) => RANGES[comparison!]!(number, numberIn(bound));
  const meaning: Meaning = { signal, weight: weight === undefined ? undefined : numberIn(weight) };
  return { value, range, meaning };
}

/** What the values of the signal's column mean, by the rules that `--signal` gives. */
export class Signals {
  private readonly rules: ReturnType<typeof ruleOf>[];
  private readonly unmapped = new Set<string>();
  private readonly caught = new Set<string>();

  constructor(pairs: readonly string[] = []) {
    this.rules = pairs.map(ruleOf);
    if (this.rules.slice(0, -1).some(({ value }) => value === '*'))
      throw badUsage(
        'The first --signal that matches wins, so the one for all rows must come last.',
      );
  }

  get needsColumn(): boolean {
    return this.rules[0]?.value !== '*';
  }

  advice(): string[] {
    if (this.unmapped.size === 0) return [];
    const values = listOf([...this.unmapped]);
    return [
      `Signal values with no mapping: ${values}. Map each with --signal VALUE=SIGNAL, a range with --signal '>=4=SIGNAL', or the rest with --signal '*=skip'. ${NAMES}`,
    ];
  }

  /** Lists the values that only '*' matched, since one of them may be a typo. */
  warnings(): string[] {
    return this.caught.size === 0
      ? []
      : [`Signal values that only '*' matched: ${listOf([...this.caught])}`];
  }

  meaningOf(text: string): Meaning {
    const { rules } = this;
    // Where two rules differ only in case, each keeps its own value.
    const hasOwnRule = rules.some(({ value }) => value === text);
    const rule = rules.find(({ value, range }) => {
      if (range) return range(numberIn(text));
      if (value === '*' || value === text) return true;
      return !hasOwnRule && (isSameValue(value, text) || value === signalNamed(text));
    });
    // Such as "4 stars", which was surely meant to fall in a range.
    if (
      rule?.value === '*' &&
      rules.some(({ range }) => range) &&
      /\d/.test(text) &&
      Number.isNaN(numberIn(text))
    )
      throw badData(
        `the signal ${quoted(text)} is not a plain number. Map it with --signal VALUE=SIGNAL.`,
      );
    if (rule?.value === '*' && this.needsColumn && this.caught.size < VALUES_SHOWN)
      this.caught.add(text);
    const signal = rule?.meaning.signal ?? signalNamed(text);
    if (signal) return rule?.meaning ?? { signal };
    if (this.unmapped.size < VALUES_SHOWN) this.unmapped.add(text);
    throw badData(`the signal ${quoted(text)} has no mapping.`);
  }
}
