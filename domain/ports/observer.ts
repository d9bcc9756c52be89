import type { FoldGateError } from '../fold-gate-error';
import type { GateOutcome } from '../gate/gate-outcome';

export interface BatchReport {
  /** The calls that shared the commit, and the events, grades and serves that they carried. */
  readonly calls: number;
  readonly events: number;
  /** The events still waiting behind it. */
  readonly queueDepth: number;
  /** From the start of the unit until it held its locks, retries included. */
  readonly lockWaitMs: number;
  readonly durationMs: number;
}

/** Whatever it throws or rejects with is ignored. */
export interface Observer {
  /** Once for each call, after its commit. */
  onOutcomes?(outcomes: readonly GateOutcome[]): unknown;
  /** Once for each commit. */
  onBatch?(batch: BatchReport): unknown;
  /** Once for each `show` that resolves with an `error`. */
  onError?(error: FoldGateError): unknown;
}
