/// <reference lib="esnext.disposable" preserve="true" />
import type { Policy } from '../domain/gate/policy';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';
import type { Exporting } from './api/exporting';
import type { Ranking } from './api/ranking';
import type { Reading } from './api/reading';
import type { Recording } from './api/recording';
import type { Serving } from './api/serving';
import type { Transfer } from './api/transfer';
import type { Upkeep } from './api/upkeep';
import type { WorkLists } from './api/work-lists';

/** The everyday reads and writes. */
export interface Feedback extends Recording, Reading, Ranking, Serving, WorkLists {}

export interface FoldGate extends Feedback, Upkeep, Transfer, Exporting, AsyncDisposable {
  /** The stored policy, as this gate last saw it. */
  readonly policy: Policy;
  /** Reads and writes inside the host's Kysely transaction. They stand or fall with its commit. */
  within(transaction: HostKysely): Feedback;
  /** Lets the calls already made finish, then closes what foldgate opened. */
  close(): Promise<void>;
}
