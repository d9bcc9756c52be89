import type { KeyState } from '../../domain/gate/key-state';
import { memoized } from '../sql/memoized';
import { update } from '../sql/writes';
import { STORED_COLUMNS, VOTE_COLUMNS } from './key-rows';

// An update leaves out the columns that no key of its batch has changed. On PostgreSQL that makes
// `record` nearly a tenth faster.

type StoredColumn = (typeof STORED_COLUMNS)[number];

/** The parts of a state that most writes leave as they are. */
const SELDOM_CHANGED: { read: (state: KeyState) => unknown; columns: readonly StoredColumn[] }[] = [
  { read: ({ votes }) => votes, columns: VOTE_COLUMNS },
  { read: ({ implicit }) => implicit.positive, columns: ['positive_mass', 'positive_clock_ms'] },
  { read: ({ implicit }) => implicit.negative, columns: ['negative_mass', 'negative_clock_ms'] },
  { read: ({ bare }) => bare, columns: ['bare_mass', 'bare_clock_ms'] },
  { read: ({ counts }) => counts.actorShare, columns: ['clamped_by_actor'] },
  { read: ({ counts }) => counts.sideShare, columns: ['clamped_by_side'] },
  { read: ({ counts }) => counts.forcedZero, columns: ['forced_zero'] },
  { read: ({ counts }) => counts.superseded, columns: ['superseded'] },
  { read: ({ demand }) => demand.today.negative, columns: ['negative_today'] },
  { read: ({ demand }) => demand.earlier.positive, columns: ['positive_earlier'] },
  { read: ({ demand }) => demand.earlier.negative, columns: ['negative_earlier'] },
  { read: ({ removals }) => removals, columns: ['removals'] },
];

/** One bit for each of those parts that differs. */
export function changedParts(old: KeyState | undefined, state: KeyState): number {
  let parts = 0;
  for (let bit = 0; bit < SELDOM_CHANGED.length; bit++) {
    const { read } = SELDOM_CHANGED[bit]!;
    if (!old || read(old) !== read(state)) parts |= 1 << bit;
  }
  return parts;
}

export const updateOfParts = memoized((parts: number) => {
  const unchanged = SELDOM_CHANGED.flatMap(({ columns }, bit) =>
    parts & (1 << bit) ? [] : columns,
  );
  return update(
    'foldgate_keys',
    STORED_COLUMNS.filter((name) => !unchanged.includes(name)),
  );
});
