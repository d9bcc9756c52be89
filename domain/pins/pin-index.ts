import { grouped } from '../lists';
import { tokensOf } from '../questions/tokens';
import type { PinKind, StoredPin } from './pin';

type Entry = Pick<StoredPin, 'targetId' | 'kind' | 'words'>;

/** The pins that have the same words. */
interface Rule {
  readonly words: readonly string[];
  readonly kinds: ReadonlyMap<string, PinKind>;
}

const stronger = (a: PinKind | undefined, b: PinKind | undefined) => (a === 'hide' ? a : (b ?? a));

/** A profile's pins. A search looks only at those that share a word with its query. */
export class PinIndex {
  static readonly EMPTY = new PinIndex([]);
  readonly size: number;
  /** Each rule is under its rarest word, or under the empty one if it has none. */
  private readonly rules: ReadonlyMap<string, Rule[]>;

  constructor(pins: readonly Entry[]) {
    this.size = pins.length;
    const frequency = new Map<string, number>();
    const rules = Array.from(
      grouped(pins, ({ words }) => words),
      ([text, own]): Rule => {
        const [words, kinds] = [text.split(' '), new Map<string, PinKind>()];
        for (const word of words) frequency.set(word, (frequency.get(word) ?? 0) + 1);
        for (const { targetId, kind } of own)
          kinds.set(targetId, stronger(kinds.get(targetId), kind)!);
        return { words, kinds };
      },
    );
    this.rules = grouped(rules, ({ words }) =>
      words.reduce((a, b) => (frequency.get(b)! < frequency.get(a)! ? b : a)),
    );
  }

  /** What editors have decided on each target for this query. Hiding wins over a pin. */
  decisionsOn(targetIds: readonly string[], query: string | undefined): (PinKind | undefined)[] {
    if (this.size === 0) return [];
    const asked = new Set(query === undefined ? [] : tokensOf(query)).add('');
    const matching: Rule[] = [];
    for (const word of asked)
      for (const rule of this.rules.get(word) ?? [])
        if (rule.words.every((each) => asked.has(each))) matching.push(rule);
    return targetIds.map((targetId) =>
      matching.reduce<PinKind | undefined>(
        (kind, { kinds }) => stronger(kind, kinds.get(targetId)),
        undefined,
      ),
    );
  }
}
