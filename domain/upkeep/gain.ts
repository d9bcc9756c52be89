import type { HoldoutCount } from '../requests/holdout';
import { compareSides, newCluster, type Cluster } from './compare-sides';

/** What feedback gains over the host's own order, as a holdout measures it. */
export interface Gain {
  /** The requests that were shown with a holdout. */
  readonly requests: number;
  /** Those whose first result feedback changed, or would have. Only they are compared. */
  readonly changed: number;
  /** The changed requests that were held out. */
  readonly heldOut: number;
  /** How many more actors one side needs among the changed requests, before there can be a verdict. */
  readonly actorsMissing: number;
  /** The gain in first results used, for each 100 of `requests`, with its 95% range. */
  readonly points: { readonly estimate: number; readonly low: number; readonly high: number };
  readonly verdict: 'helps' | 'harms' | 'unclear';
}

/** Adds up a holdout. A request with the same first result on both sides would only add noise, so it is only counted. */
export class GainTally {
  private readonly counts = { requests: 0, changed: 0, heldOut: 0 };
  private readonly clusters = new Map<string, Cluster>();

  add({ share, heldOut, changed, actorId, isFirstUsed, count }: HoldoutCount): void {
    this.counts.requests += count;
    if (!changed) return;
    this.counts.changed += count;
    if (heldOut) this.counts.heldOut += count;
    // While everybody is held out, there is nobody to compare them with.
    if (share === 1) return;

    // Requests with no actor are a cluster each, and equal ones are kept once.
    const name = actorId ?? `\0${share} ${heldOut} ${isFirstUsed}`;
    const known = this.clusters.get(name);
    if (known && actorId === null) return void (known.times += count);
    const cluster = known ?? newCluster(actorId === null ? count : 1);
    this.clusters.set(name, cluster);

    // With these weights, both sides stand for the same days even if the share was changed.
    const [side, weight] = heldOut
      ? [cluster.heldOut, 1 / share]
      : [cluster.learnt, 1 / (1 - share)];
    const requests = count / cluster.times;
    side.weight += requests * weight;
    side.squares += requests * weight ** 2;
    side.used += isFirstUsed ? requests * weight : 0;
    cluster.requests += requests;
    cluster.used += isFirstUsed ? requests : 0;
  }

  /** Gives nothing if there was no holdout. */
  gain(): Gain | undefined {
    const { requests, changed } = this.counts;
    if (requests === 0) return undefined;
    const { difference, margin, missing } = compareSides([...this.clusters.values()]);
    const inPoints = (part: number) =>
      changed && (100 * Math.max(-1, Math.min(1, part)) * changed) / requests;
    const [low, high] = [inPoints(difference - margin), inPoints(difference + margin)];
    return {
      ...this.counts,
      actorsMissing: missing,
      points: { estimate: inPoints(difference), low, high },
      verdict: low > 0 ? 'helps' : high < 0 ? 'harms' : 'unclear',
    };
  }
}
