import type { ExampleRepository } from './example-repository';
import type {
  ClaimRepository,
  HoldingRepository,
  KeyRepository,
  LogRepository,
  RemainderRepository,
  SettingsRepository,
  VoteRepository,
} from './feedback-repositories';
import type { MoveRepository } from './move-repository';
import type { PinRepository } from './pin-repository';
import type { Readers } from './read-access';
import type { QueryRepository, RequestRepository } from './request-repositories';

/**
 * The repositories of one transaction. Nothing else can write. A call sees the writes of all calls
 * made before it, awaited or not, so calls that do not need each other's results can go together.
 * A call that gives no result may resolve before it has run. If it then fails, so does the unit.
 */
export interface Unit extends Readers {
  readonly keys: KeyRepository;
  readonly log: LogRepository;
  readonly holdings: HoldingRepository;
  readonly votes: VoteRepository;
  readonly claims: ClaimRepository;
  readonly requests: RequestRepository;
  readonly queries: QueryRepository;
  readonly examples: ExampleRepository;
  readonly moves: MoveRepository;
  readonly pins: PinRepository;
  readonly remainders: RemainderRepository;
  readonly settings: SettingsRepository;
}

export type Work<T> = (unit: Unit) => Promise<T>;

/** How a unit treats keys that other transactions hold. Without it, the unit waits for them. */
export interface Contention {
  /** The keys, by `keyIdentity`, that the unit must not try to lock. */
  readonly heldKeys: { has(key: string): boolean };
  /** Whether it also leaves out those that it finds locked. */
  readonly skipsLocked: boolean;
}

/** The result of a call that was left out of its unit, because it needs this key. */
export class Blocked {
  constructor(readonly key: string) {}
}

/** Describes a unit's work as a call, so that an adapter can batch it with others in one transaction. */
export interface Batchable<T, Call = unknown> {
  /** The work that it describes. Given with any other, such as a wrapper's, it is not batched. */
  readonly work: Work<T>;
  readonly call: Call;
  /** About how many events the call carries, and how many bytes of metadata and queries. */
  readonly size: number;
  readonly bytes?: number;
  /** How many events it turned out to carry. */
  sizeOf?(this: void, result: T): number;
  /** Runs a batch, and gives one result for each call. Calls are batched only if they have the same function here. */
  runTogether(
    this: void,
    unit: Unit,
    calls: readonly Call[],
    contention?: Contention,
  ): Promise<(T | Blocked)[]>;
}

export interface SqlAccess {
  /**
   * Runs `work` in one transaction, and settles after the commit or the rollback. Any failed
   * statement rolls it back. `work` can be run more than once, and must await nothing but `unit`:
   * other waits end in `UNIT_SUSPENDED`, and a unit inside a unit in `NESTED_UNIT`.
   * Only if `batchable.work` is `work` itself may `batchable.runTogether` run in its place.
   */
  atomicUnit<T>(work: Work<T>, batchable?: Batchable<T>): Promise<T>;
  /** Refuses new units, and resolves once those already taken have settled. */
  close?(): Promise<void>;
}
