import type {
  ClaimRepository,
  KeyRepository,
  LogRepository,
  RemainderRepository,
  ServeRepository,
  SettingsRepository,
} from './repositories';

/**
 * The repositories of one transaction. Nothing else can write. Statements run in the order called,
 * and a write with no result may resolve once it is sent: if it then fails, so does the unit.
 */
export interface Unit {
  readonly keys: KeyRepository;
  readonly log: LogRepository;
  readonly claims: ClaimRepository;
  readonly serves: ServeRepository;
  readonly remainders: RemainderRepository;
  readonly settings: SettingsRepository;
}

export type Work<T> = (unit: Unit) => Promise<T>;

/** An offer to do the same work as part of a batch. An adapter is free to ignore it. */
export interface Share<T, Call = unknown> {
  readonly call: Call;
  /** How many events the call carries. */
  readonly size: number;
  /** Gives one result for each call. Calls can be batched if this is the same function. */
  runTogether(this: void, unit: Unit, calls: Call[]): Promise<T[]>;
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
