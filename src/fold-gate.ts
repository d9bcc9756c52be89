/// <reference lib="esnext.disposable" preserve="true" />
import type { Policy } from '../domain/gate/policy';
import type { HostKysely } from '../infrastructure/engines/host/host-kysely';
import type { PgClient } from '../infrastructure/engines/postgres/host-pg';
import type { Content } from './api/content';
import type { Copying } from './api/copying';
import type { Editing } from './api/editing';
import type { Explaining } from './api/explaining';
import type { Exporting } from './api/exporting';
import type { Importing } from './api/importing';
import type { Ranking } from './api/ranking';
import type { Reading } from './api/reading';
import type { Recording } from './api/recording';
import type { Serving } from './api/serving';
import type { Showing } from './api/showing';
import type { Upkeep } from './api/upkeep';
import type { WorkLists } from './api/work-lists';

/** The everyday reads and writes. */
export interface Feedback
  extends Showing, Recording, Reading, Explaining, Ranking, Serving, WorkLists {}

export interface FoldGate
  extends Feedback, Content, Editing, Upkeep, Importing, Exporting, Copying, AsyncDisposable {
  /** The stored policy, as this gate last saw it. */
  readonly policy: Policy;
  /** Reads and writes inside the host's transaction, on Kysely or a `pg` client. They stand or fall with its commit. */
  within(transaction: HostKysely | PgClient): Feedback;
  /** Lets the calls already made finish, then closes what foldgate opened. */
  close(): Promise<void>;
}
