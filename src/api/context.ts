import type { Clock } from '../../domain/ports/clock';
import type { ReadAccess } from '../../domain/ports/read-access';
import type { SqlAccess } from '../../domain/ports/sql-access';
import type { Writer } from './writer';

/** What the public methods work with: the gate's own ports, or those of a host's transaction. */
export interface Context {
  readonly access: SqlAccess;
  readonly reads: ReadAccess;
  readonly writer: Writer;
  readonly clock: Clock;
}

export interface ProfileInput {
  /** Whose opinion is pooled: an agent, a shop, a team. */
  profileId: string;
  /** The tenant. Default `'default'`. */
  namespace?: string | undefined;
}

export interface KeyInput extends ProfileInput {
  /** The thing that is judged. */
  targetId: string;
}
