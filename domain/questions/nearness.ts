import { isSameAt, sketchStart, type PackedQueries } from './packed-queries';
import { angleBetween } from './sketch';

// Angles go from 0 to 1, so a right angle is 0.5.

/** Vectors of two models are at right angles, give or take 0.02. From here on, an angle says nothing. */
const UNRELATED = 0.44;
/** While few queries are stored, the usual angle is taken to be wide, as if there were this many unrelated ones. */
const UNSEEN_QUERIES = 4;

/**
 * How near each query in the lists is to the asked one by meaning, from 0 to 1, or NaN where that cannot be
 * told. In some models all texts lie close together, so an angle is measured against the mean of those for
 * which `isSample` holds. The asked query must have a sketch.
 */
export function nearnesses(
  asked: PackedQueries,
  lists: readonly PackedQueries[],
  isSample: (list: number, index: number) => boolean,
): number[][] {
  const sketch = asked.numbers.subarray(sketchStart(asked, 0));
  let [sum, count] = [UNSEEN_QUERIES * UNRELATED, UNSEEN_QUERIES];
  const angles = lists.map((list, number) => {
    const own = new Array<number>(list.count);
    for (let index = 0; index < list.count; index++) {
      const start = sketchStart(list, index);
      const angle = start < 0 ? NaN : angleBetween(sketch, list.numbers, start);
      const isSame = isSameAt(list, index, asked.numbers);
      own[index] = isSame && angle < UNRELATED ? 0 : angle;
      // Without the asked question, so that one more reaction to it changes no other's nearness.
      if (isSame || !(angle >= 0) || !isSample(number, index)) continue;
      sum += angle;
      count += 1;
    }
    return own;
  });
  const usual = sum / count;
  return angles.map((own) =>
    own.map((angle) => (angle < UNRELATED ? nearnessAt(angle / usual) : NaN)),
  );
}

/** A query counts in full up to 0.4 of the usual angle, a fifth at 0.6, and nearly nothing at 0.8. */
function nearnessAt(part: number): number {
  const closeness = Math.max(0, 1 - part * part);
  const cubed = closeness * closeness * closeness;
  return Math.min(1, 3 * cubed * cubed);
}
