import type { Clock } from 'foldgate';
import type { Hit } from './collection';

export interface Request {
  readonly requestId: string;
  readonly actorId: string | undefined;
  readonly query: string | undefined;
  readonly embedding?: Int8Array | undefined;
  readonly hits: readonly Hit[];
}

/** A way of ranking that is told how people and scorers react. */
export interface Learner extends AsyncDisposable {
  rank(request: Request): Promise<string[]>;
  /** Follows `rank` of the same request. */
  react(request: Request, shown: string[], used: string[], isScorer: boolean): Promise<unknown>;
  /** Follows `react`, with what no real host knows: whether a target would have been used in first place. */
  audit?(request: Request, wouldUse: (targetId: string) => boolean): Promise<void>;
  /** Without a target, it is a vote on the whole answer. */
  vote(request: Request, targetId: string | undefined, isUp: boolean): Promise<unknown>;
  /** One click for each of the queries, outside any request. */
  flood(request: Request, targetId: string, queries: Request['query'][]): Promise<unknown>;
}

export type MakeLearner = (clock: Clock) => Promise<Learner>;
