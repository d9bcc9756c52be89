import { liftOf, type Posterior } from '../feedback/posterior';
import type { Policy } from '../gate/policy';

export const DEFAULT_INFLUENCE = 0.3;

export interface Ranked<Item> {
  readonly item: Item;
  readonly score: number;
  readonly baseScore: number;
  readonly posterior: Posterior;
}

/** Scaling by the size of the base moves a negative one, such as BM25's, the right way too. */
export function adjustedScore(
  base: number,
  mean: number,
  influence: number,
  policy: Policy,
): number {
  return base + Math.abs(base) * influence * liftOf(mean, policy);
}

/** Best first. Equal scores keep the order they came in. */
export function bestFirst<Item>(ranked: Ranked<Item>[], limit?: number): Ranked<Item>[] {
  return ranked.sort((a, b) => b.score - a.score).slice(0, limit);
}
