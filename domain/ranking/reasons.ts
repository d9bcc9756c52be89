import type { Contender, Hold } from './constraints';
import { finite, type Scale } from './scale';
import type { Points } from './weigh';

/** The parts of a move, which add up to it. Those that are zero are left out, except for `pinned`. */
export type Reasons = Points & Partial<Record<'explore' | Hold, number>>;

/** Shares the contender's move among its causes, in the host's units. `parts` are in points. */
export function reasonsFor(
  contender: Contender,
  parts: Reasons,
  scale: Scale,
  force: number,
): Reasons {
  const { level, height, holds } = contender;
  const move = scale.moveTo(level, height);
  const reasons: Reasons = {};
  const { points } = contender.sum;
  const perHeight = move === 0 ? scale.usualGap : finite(move / (height - level.height));
  const perPoint =
    points === 0 ? force * scale.perPoint : (contender.heightWith(points) - level.height) / points;
  for (const name in force === 0 ? {} : parts)
    reasons[name as keyof Reasons] = finite(parts[name as keyof Reasons]! * perPoint * perHeight);
  for (const name in holds) reasons[name as Hold] = finite(holds[name as Hold]! * perHeight);
  return reasons;
}
