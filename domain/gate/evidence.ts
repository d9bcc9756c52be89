import type { MassAccumulator } from './mass-accumulator';
import type { Policy } from './policy';
import type { SidedMass } from './sided-mass';
import type { VoteCounts } from './signal';

/** All that a posterior is computed from. */
export interface Evidence {
  readonly votes: VoteCounts;
  readonly implicit: SidedMass;
  /** Mass from the bare gate: it takes up the cap, but has no side and no log row. */
  readonly bare: MassAccumulator;
}

/** The time of the key's latest gated event. */
export function clockOf({ implicit, bare }: Evidence): number {
  return Math.max(implicit.positive.clockMs, implicit.negative.clockMs, bare.clockMs);
}

/** The implicit mass at `atMs`, or at the key's clock if that is later. */
export function massOf(evidence: Evidence, atMs: number, policy: Policy) {
  const readAtMs = Math.max(atMs, clockOf(evidence));
  const positive = evidence.implicit.positive.massAt(readAtMs, policy);
  const negative = evidence.implicit.negative.massAt(readAtMs, policy);
  const bare = evidence.bare.massAt(readAtMs, policy);
  return { positive, negative, bare, total: positive + negative + bare, atMs: readAtMs };
}
