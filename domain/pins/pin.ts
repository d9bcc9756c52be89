import type { Key } from '../gate/key';
import { tokensOf } from '../questions/tokens';

export type PinKind = 'pin' | 'hide';

/** An editor's decision on a target, for every query that has all of some words. */
export interface StoredPin extends Key {
  readonly kind: PinKind;
  /** Distinct, sorted and joined by spaces. They are empty for a target that is hidden for all queries. */
  readonly words: string;
  /** As the editor wrote it. */
  readonly query: string | null;
  readonly atMs: number;
}

export const wordsOf = (query: string | undefined) =>
  query === undefined ? '' : [...new Set(tokensOf(query))].sort().join(' ');
