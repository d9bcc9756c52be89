import { TOLERANCE } from '../gate/gate-decision';
import { FEATURES, type Cause, type Features } from './features';

/** The points that a target gains or loses by each cause. Those that are zero are left out. */
export type Points = Partial<Record<Cause, number>>;

const IMPLICIT = FEATURES.filter(({ source }) => source === 'implicit');
const VOTES = FEATURES.filter(({ source }) => source === 'vote');

export const implicitPoints = (features: Features, weights: Features) =>
  IMPLICIT.reduce((sum, { name }) => sum + weights[name] * features[name], 0);

/** All implicit feedback together is cut to the weight of one confirmed vote. */
export function weigh(features: Features, weights: Features) {
  const parts: Points = {};
  const sumOf = (some: typeof FEATURES, factor: number) =>
    some.reduce((sum, { name, reason = name }) => {
      const points = features[name] && factor * weights[name] * features[name];
      if (!(Math.abs(points) > TOLERANCE)) return sum;
      parts[reason as Cause] = (parts[reason as Cause] ?? 0) + points;
      return sum + points;
    }, 0);
  const cut = Math.min(1, weights.votes / Math.abs(implicitPoints(features, weights)));
  return { clicked: sumOf(IMPLICIT, cut), voted: sumOf(VOTES, 1), parts };
}
