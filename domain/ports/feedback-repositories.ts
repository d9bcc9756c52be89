import type { Holder } from '../gate/admission';
import type { Ballot, BallotChange, QuestionVotes, Voter } from '../gate/ballot';
import type { Evidence } from '../gate/evidence';
import type { FeedbackEvent, KeyedEntry, LogEntry, LogRow } from '../gate/feedback-event';
import type { Key, Profile } from '../gate/key';
import type { KeyState, RowCounts } from '../gate/key-state';
import type { MassAccumulator } from '../gate/mass-accumulator';
import type { Policy } from '../gate/policy';
import type { SidedMass } from '../gate/sided-mass';
import type { RememberedRow } from '../memory/remember';
import type { Question } from '../questions/question';
import type { Cursor, Page } from './page';
import type { RowFilter } from './row-filter';

export type Claimant = Pick<FeedbackEvent, 'namespace' | 'claim'>;

export interface StoredKey {
  readonly keyId: number;
  readonly state: KeyState;
}

export type NamedKey = StoredKey & Key;

/** The keys whose ids are above `after`, up to and including `through`. */
export interface KeyRange {
  readonly after: number;
  readonly through: number;
}

export interface KeyReader {
  find(key: Key): Promise<StoredKey | undefined>;
  /** The key, and then those that were retired under its name, the latest first. */
  findWithRetired(key: Key): Promise<StoredKey[]>;
  /** In the order of the targets, with a gap for each unknown one. */
  evidenceOf(profile: Profile, targetIds: readonly string[]): Promise<(Evidence | undefined)[]>;
  ofProfile(
    profile: Profile,
    afterTargetId: string,
    limit: number,
  ): Promise<(StoredKey & Pick<Key, 'targetId'>)[]>;
  /** `page`, `inRange` and `totals` include retired keys. Keys come in the order of their ids. */
  page(filter: RowFilter, cursor?: Cursor): Promise<Page<NamedKey>>;
  inRange(range: KeyRange): Promise<NamedKey[]>;
  totals(filter: RowFilter): Promise<{ keys: number; counts: RowCounts }>;
}

export interface KeyRepository extends KeyReader {
  /** Shuts other writers out of these distinct keys until the unit ends. Creates missing ones blank. */
  lock(keys: readonly Key[]): Promise<StoredKey[]>;
  /** As `lock`, but without waiting. A key that someone else holds is `undefined`. */
  lockIfFree(keys: readonly Key[]): Promise<(StoredKey | undefined)[]>;
  /** Locks those that exist, and the keys that were retired under their names. It creates none. */
  lockWithRetired(keys: readonly Key[]): Promise<StoredKey[]>;
  /** Retires each key by the given event, so that a new key can take its name. */
  retire(eventIdByKeyId: ReadonlyMap<number, number>): Promise<void>;
  /** Waits for every unit that has locked a key, and shuts out new ones until this one ends. */
  lockAll(): Promise<void>;
  /** A key whose state is blank is removed. `remembering` has the keys whose memory gains an event. */
  save(states: ReadonlyMap<number, KeyState>, remembering?: ReadonlySet<number>): Promise<void>;
}

/** The first `limit` ids that lie strictly between two bounds. */
export interface IdRange {
  readonly namespace: string;
  readonly after: string;
  readonly before: string;
  readonly limit: number;
}

export type VoterPlace = Voter & { readonly eventId: number };

export interface LogReader {
  /** From `idInNamespace` to `eventIdentity`, for the ids that are in the log. */
  identitiesOf(
    events: readonly Pick<FeedbackEvent, 'namespace' | 'id'>[],
  ): Promise<Map<string, string>>;
  /** In the order of their ids. */
  inIdRange(range: IdRange): Promise<(LogRow & { id: string })[]>;
  rowsOf(eventIds: readonly number[]): Promise<LogRow[]>;
  /** It stops looking once it has found `limit` rows. */
  newestOfKey(keyId: number, limit: number, beforeEventId?: number): Promise<LogRow[]>;
  /** The next explicit events that were folded: by key, then by voter, then in order of arrival. */
  votesByVoter(after: VoterPlace, lastKeyId: number, limit: number): Promise<LogEntry[]>;
  /** In every kind of page, a key's rows come in order of arrival. */
  pageOfRows(filter: RowFilter, cursor?: Cursor): Promise<Page<LogRow>>;
  page(filter: RowFilter, cursor?: Cursor): Promise<Page<KeyedEntry>>;
  pageOfKeys(keys: KeyRange, cursor?: Cursor): Promise<Page<LogEntry>>;
}

export interface LogRepository extends LogReader {
  /** At least `count` rising event ids that no row has ever had. */
  reserve(count: number): Promise<number[]>;
  /** `queryIds` has the id under which each query that an event brought is stored, by `queryIdentity`. */
  append(rows: readonly RememberedRow[], queryIds: ReadonlyMap<string, number>): Promise<void>;
  /** As `rowsOf`, and nobody can remove them until the unit ends. */
  lock(eventIds: readonly number[]): Promise<LogRow[]>;
  /** For each pair, whether the key has a copy of the event. */
  hasCopies(wanted: readonly { keyId: number; originId: number }[]): Promise<boolean[]>;
  /** Gives the ids of the rows that were still there. */
  remove(eventIds: readonly number[]): Promise<number[]>;
  /** Takes the asker and the query off these votes, and gives them this request id and question. */
  removeAskers(
    votes: readonly Pick<LogEntry, 'eventId' | 'requestId' | 'question'>[],
  ): Promise<void>;
}

/** What an actor holds of a key's mass. */
export interface Holding {
  readonly holder: Holder;
  /** The weight of each of their admitted implicit events, or else one stored sum of them all. */
  readonly parts: readonly MassAccumulator[];
  readonly isSummed: boolean;
}

export interface HoldingRepository {
  /** By `holderIdentity`, for those of the events' actors who hold anything. */
  of(events: readonly FeedbackEvent[]): Promise<Map<string, Holding>>;
  saveSums(sums: readonly { holder: Holder; sum: MassAccumulator }[]): Promise<void>;
  /** Drops the stored sums of these keys, or of all keys. They can be added up again from the log. */
  forgetSums(keyIds?: readonly number[]): Promise<void>;
}

export interface VoteReader {
  /** By `voterIdentity`. */
  ballotsOf(voters: readonly Voter[]): Promise<Map<string, Ballot>>;
  /** For each ballot, whether its `after` is exactly what is stored. */
  areStored(ballots: readonly BallotChange[]): Promise<boolean[]>;
  /** How many votes each key's ballots hold. */
  sizesOfKeys(keys: KeyRange): Promise<Map<number, number>>;
  /** The next counts, by key and then by fingerprint. */
  countsAfter(
    after: Omit<QuestionVotes, 'votes'>,
    lastKeyId: number,
    limit: number,
  ): Promise<QuestionVotes[]>;
  /** The latest voters who have named a key's target in a vote on this question. */
  latestVoters(keyId: number, question: Question, limit: number): Promise<Voter[]>;
}

export interface VoteRepository extends VoteReader {
  /** As `ballotsOf`, by the names of the keys. */
  ballotsOn(voters: readonly { key: Key; voterId: string }[]): Promise<Map<string, Ballot>>;
  /** Also keeps the counts for each question in step. */
  save(changes: readonly BallotChange[]): Promise<void>;
  removeOfKeys(keyIds: readonly number[]): Promise<void>;
}

export interface ClaimReader {
  /** The identities of those claims that are already stored. */
  takenAmong(claimants: readonly Claimant[]): Promise<Set<string>>;
  /** The row ids of `applyFoldGate`'s claims only. The others are found through their log rows. */
  page(filter: RowFilter, cursor?: Cursor): Promise<Page<number>>;
  count(filter: RowFilter): Promise<number>;
}

export interface ClaimRepository extends ClaimReader {
  /** Fails if another writer has taken one meanwhile; the unit then runs again and sees it. */
  add(claimants: readonly FeedbackEvent[]): Promise<void>;
  /** `release` and `remove` give the number of claims removed. */
  release(claimants: readonly Claimant[]): Promise<number>;
  remove(rowIds: readonly number[]): Promise<number>;
}

/** The weight of pruned rows, by key. */
export interface RemainderReader {
  of(keyIds: readonly number[]): Promise<Map<number, SidedMass>>;
}

export interface RemainderRepository extends RemainderReader {
  /** An empty remainder is removed. */
  save(remainders: ReadonlyMap<number, SidedMass>): Promise<void>;
}

export interface StoredSettings {
  readonly policy: Policy;
  /** The retention cut, or 0 if nothing was ever pruned. */
  readonly retainedFromMs: number;
}

export interface SettingsReader {
  get(): Promise<StoredSettings>;
  /** Fails if the database may hide rows from this connection. */
  assertAllVisible(): Promise<void>;
}

export interface SettingsRepository extends SettingsReader {
  /** Moves the retention cut forward, or back if a wrong clock has put it beyond `latestMs`. */
  retainFrom(cutMs: number, latestMs: number): Promise<void>;
  savePolicy(policy: Policy): Promise<void>;
}

/** A reference between tables that does not hold. */
export interface BrokenLink {
  readonly message: string;
}

export interface LinkReader {
  page(cursor?: Cursor): Promise<Page<BrokenLink>>;
}
