import type { FeedbackEvent } from '../gate/feedback-event';
import type { RowFilter } from './row-filter';

/** Without `profileId`, it covers every profile. */
export interface Scope {
  readonly namespace: string;
  readonly profileId?: string;
}

/** One call of `move`, and how far it has come. */
export interface MoveRecord extends Scope {
  readonly id: string;
  /** A hash of what the call asks for. */
  readonly digest: string;
  /** The ids of its `reset` events begin with this. */
  readonly prefix: string;
  readonly stage: 'retiring' | 'copying' | 'done';
}

export interface MoveRepository {
  lock(move: Pick<MoveRecord, 'namespace' | 'id'>): Promise<MoveRecord | undefined>;
  /** Fails if another writer has added it meanwhile; the unit then runs again and sees it. */
  add(move: MoveRecord): Promise<void>;
  setStage(move: MoveRecord, stage: MoveRecord['stage']): Promise<void>;
  remove(move: MoveRecord): Promise<void>;
  /** From now on, reactions to these targets in any request that is stored so far are late. */
  noteChanged(scope: Scope, targetIds: readonly string[]): Promise<void>;
  lateAmong(reactions: readonly FeedbackEvent[]): Promise<Set<FeedbackEvent>>;
  /** Forgets the calls and the changes of a namespace or a profile, or the changes of a target. */
  erase(filter: RowFilter): Promise<void>;
}
