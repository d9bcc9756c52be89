import type { ExampleRepository } from './example-repository';
import type {
  ClaimRepository,
  KeyRepository,
  LogRepository,
  RemainderRepository,
  SettingsRepository,
  VoteRepository,
} from './feedback-repositories';
import type { MoveRepository } from './move-repository';
import type { Readers } from './read-access';
import type { QueryRepository, RequestRepository, ServeRepository } from './request-repositories';

/**
 * The repositories of one transaction. Nothing else can write. A call sees the writes of all calls
 * made before it, awaited or not, so calls that do not need each other's results can go together.
 */
export interface Unit extends Readers {
  readonly keys: KeyRepository;
  readonly log: LogRepository;
  readonly votes: VoteRepository;
  readonly claims: ClaimRepository;
  readonly requests: RequestRepository;
  readonly serves: ServeRepository;
  readonly queries: QueryRepository;
  readonly examples: ExampleRepository;
  readonly moves: MoveRepository;
  readonly remainders: RemainderRepository;
  readonly settings: SettingsRepository;
}

export type Work<T> = (unit: Unit) => Promise<T>;

/** Describes a unit's work as one call, so that an adapter may commit it together with others. */
export interface Share<T, Call = unknown> {
  readonly call: Call;
  /** How many events the call carries, and how many bytes of metadata and queries. */
  readonly size: number;
  readonly bytes?: number;
  /** Gives one result for each call. Calls can share a unit if this is the same function. */
  runTogether(this: void, unit: Unit, calls: readonly Call[]): Promise<T[]>;
  /** Names what the call has to lock. Each name begins with its namespace and a NUL. */
  locksOf?(this: void, call: Call): string[];
}

export interface SqlAccess {
  /**
   * Runs `work` in one transaction, and settles after the commit or the rollback. Any failed
   * statement rolls it back. `work` can be run more than once, and must await nothing but `unit`:
   * other waits end in `UNIT_SUSPENDED`, and a unit inside a unit in `NESTED_UNIT`.
   */
  atomicUnit<T>(work: Work<T>, share?: Share<T>): Promise<T>;
  /** Refuses new units, and resolves once those already taken have settled. */
  close?(): Promise<void>;
}
