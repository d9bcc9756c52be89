import { TOLERANCE } from './gate-decision';
import type { MassAccumulator } from './mass-accumulator';
import { capOf, type Policy } from './policy';
import type { SidedMass } from './sided-mass';
import type { VoteCounts } from './signal';

/** All that a posterior is computed from. */
export interface Evidence {
  readonly votes: VoteCounts;
  readonly implicit: SidedMass;
  /** Mass from `applyFoldGate`: it takes up the cap, but has no side and no log row. */
  readonly bare: MassAccumulator;
}

/** The time of the key's latest gated event. */
export function clockOf({ implicit, bare }: Evidence): number {
  return Math.max(implicit.positive.clockMs, implicit.negative.clockMs, bare.clockMs);
}

/** A damaged row may hold NaN, a negative mass or a huge one. This gives a mass that is safe to add. */
const summable = (mass: number) => (mass > 0 ? Math.min(mass, Number.MAX_VALUE / 4) : 0);

/**
 * The implicit mass at `atMs`, or at the key's clock if that is later. A new policy or a wrong clock
 * can leave more stored than the cap allows. Then every part is multiplied by `scale` to fit.
 */
export function massOf(evidence: Evidence, atMs: number, policy: Policy) {
  const readAtMs = Math.max(atMs, clockOf(evidence));
  const positive = summable(evidence.implicit.positive.massAt(readAtMs, policy));
  const negative = summable(evidence.implicit.negative.massAt(readAtMs, policy));
  const bare = summable(evidence.bare.massAt(readAtMs, policy));
  const [stored, cap] = [positive + negative + bare, capOf(policy)];
  const scale = stored > cap + TOLERANCE ? cap / stored : 1;
  return {
    positive: positive * scale,
    negative: negative * scale,
    bare: bare * scale,
    total: scale === 1 ? stored : cap,
    scale,
    atMs: readAtMs,
  };
}
