import type {
  FeedbackEvent,
  LogEntry,
  LogRow,
  NewLogRow,
  Vote,
  Voter,
} from '../gate/feedback-event';
import type { Key } from '../gate/key';
import type { Evidence, KeyState, SidedMass } from '../gate/key-state';
import type { Grade } from '../serves/grading';
import type { LedgerRow, ServeRef, Serving, UngradedServe } from '../serves/serving';
import type { RowFilter } from '../upkeep/row-filter';
import type { Span } from '../upkeep/span';

export type Profile = Omit<Key, 'targetId'>;
export type Claimant = Pick<FeedbackEvent, 'namespace' | 'claim'>;
export type KeyedEntry = LogEntry & Key & Claimant;

export interface StoredKey {
  readonly keyId: number;
  readonly state: KeyState;
}

/** A table that long jobs walk a span at a time. */
export interface Spanned {
  /** The span that holds every row now in the table. */
  extent(): Promise<Span>;
}

export interface KeyReader extends Spanned {
  find(key: Key): Promise<StoredKey | undefined>;
  /** One statement. Unknown targets are left out. */
  evidenceOf(profile: Profile, targetIds: readonly string[]): Promise<Map<string, Evidence>>;
  pageOfProfile(
    profile: Profile,
    afterTargetId: string,
    limit: number,
  ): Promise<(StoredKey & Pick<Key, 'targetId'>)[]>;
  matching(filter: RowFilter, span: Span): Promise<(StoredKey & Key)[]>;
  /** The start of `span` that holds at most `count` keys. */
  firstKeysOf(span: Span, count: number): Promise<Span>;
  totals(): Promise<{ keys: number; counts: KeyState['counts'] }>;
}

export interface KeyRepository extends KeyReader {
  /** Shuts other writers out of these distinct keys until the unit ends. Creates missing ones blank. */
  lock(keys: readonly Key[]): Promise<StoredKey[]>;
  /** A key whose state is blank is removed. */
  save(states: ReadonlyMap<number, KeyState>): Promise<void>;
}

export interface LogReader extends Spanned {
  /** From `idInNamespace` to `eventIdentity`, for the ids that are in the log. */
  identitiesOf(
    events: readonly Pick<FeedbackEvent, 'namespace' | 'id'>[],
  ): Promise<Map<string, string>>;
  /** By `voterIdentity`. */
  votesOf(voters: readonly Voter[]): Promise<Map<string, Vote>>;
  newestOfKey(keyId: number, limit: number, beforeSeq?: number): Promise<LogRow[]>;
  /** Here and below, `span` lies within one segment, and rows come oldest first for each key. */
  rowsMatching(filter: RowFilter, span: Span, limit: number): Promise<LogRow[]>;
  matching(filter: RowFilter, span: Span): Promise<KeyedEntry[]>;
  entriesOfKeys(keys: Span, span: Span): Promise<LogEntry[]>;
}

export interface LogRepository extends LogReader {
  /** What the next append needs: `count` rising numbers that no row has ever had, and the cut. */
  reserve(count: number): Promise<{ seqs: number[]; retainedFromMs: number }>;
  append(rows: readonly NewLogRow[], seqs: readonly number[]): Promise<void>;
  /** Gives the numbers of the rows that were still there. */
  remove(seqs: readonly number[]): Promise<number[]>;
}

export interface ClaimReader extends Spanned {
  /** The identities of those claims that are already stored. */
  takenAmong(claimants: readonly Claimant[]): Promise<Set<string>>;
  /** Bare claims only: the others are found through their log rows. */
  matching(filter: RowFilter, span: Span): Promise<number[]>;
  count(): Promise<number>;
}

export interface ClaimRepository extends ClaimReader {
  /** Fails if another writer has taken one meanwhile; the unit then runs again and sees it. */
  add(claimants: readonly FeedbackEvent[]): Promise<void>;
  /** Both give the number removed. */
  release(claimants: readonly Claimant[]): Promise<number>;
  remove(seqs: readonly number[]): Promise<number>;
}

export interface ServeReader extends Spanned {
  ungraded(namespace: string, afterId: string, limit: number): Promise<UngradedServe[]>;
  matching(filter: RowFilter, span: Span): Promise<number[]>;
  totals(): Promise<{ serves: number; ungraded: number }>;
}

export interface ServeRepository extends ServeReader {
  add(servings: readonly Serving[]): Promise<void>;
  lock(refs: readonly ServeRef[]): Promise<(LedgerRow | undefined)[]>;
  setGrades(gradeBySeq: ReadonlyMap<number, Grade>): Promise<void>;
  /** Also clears the grade, which puts the serve back on the work list. */
  attribute(seq: number, profileId: string): Promise<void>;
  /** Gives the number removed. A query goes with the last of its serves. */
  remove(seqs: readonly number[]): Promise<number>;
}

/** The weight of pruned rows, by key. */
export interface RemainderReader {
  of(keyIds: readonly number[]): Promise<Map<number, SidedMass>>;
}

export interface RemainderRepository extends RemainderReader {
  /** An empty remainder is removed. */
  save(remainders: ReadonlyMap<number, SidedMass>): Promise<void>;
}

export interface SettingsReader {
  /** The retention cut, or 0 if nothing was ever pruned. */
  retainedFromMs(): Promise<number>;
}

export interface SettingsRepository extends SettingsReader {
  /** The cut only moves forward. */
  retainFrom(cutMs: number): Promise<void>;
}
