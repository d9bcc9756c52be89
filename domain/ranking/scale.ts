import type { RetrieverFeatures } from './features';

/** The usual gap is measured among this many of the best distinct scores. */
const LEADERS = 10;
/** A score counts as an outlier if its gap to the next is more than this many usual gaps. */
const OUTLIER_GAPS = 40;
/** Past this, the points below an outlier would lose their precision. */
const MOST_GAPS = 1000;

/**
 * The lead that a gap between scores stands for. It grows like a square root: 0.2 for the usual
 * gap, and 1.2 for ten times that.
 */
const leadOf = (gaps: number) => (Math.sqrt(1 + Math.min(gaps, OUTLIER_GAPS)) - 1) / 2;

const pointsOf = (features: RetrieverFeatures, weights: RetrieverFeatures) =>
  features.place * weights.place + features.score * weights.score;

/** The points between the first place and this one, among evenly spaced scores. */
export const costOf = (place: number, weights: RetrieverFeatures) =>
  -pointsOf({ place: -Math.log(place), score: (1 - place) * leadOf(1) }, weights);

/** The candidates that share one score. */
interface Level {
  /** Halved, so that the distance between the largest numbers is still a number. */
  readonly half: number;
  readonly features: RetrieverFeatures;
  readonly points: number;
}

/**
 * Converts between the host's scores and points, the unit in which feedback is weighed. Points do not
 * change if every score is multiplied or shifted.
 */
export class Scale {
  private readonly levels: Level[] = [];
  private readonly levelOf = new Map<number, Level>();
  /** Half the score that one point is worth, away from other candidates. */
  private readonly halfPerPoint: number;

  constructor(scores: readonly number[], weights: RetrieverFeatures) {
    const sorted = Float64Array.from(scores).sort().reverse();
    const usualGap = usualGapOf([...new Set(sorted)].slice(0, LEADERS).map((score) => score / 2));
    const pointsPerGap = costOf(2, weights);
    this.halfPerPoint = usualGap / pointsPerGap;

    let apart = 0;
    sorted.forEach((score, index) => {
      if (this.levelOf.has(score)) return;
      const [above, half] = [this.levels.at(-1), score / 2];
      const gaps = above ? (above.half - half) / usualGap : 0;
      const features = {
        place: -Math.log(index + 1),
        score: (above?.features.score ?? 0) - leadOf(gaps),
      };
      // The gap below an outlier counts at its full width, whatever the trust. Otherwise a few
      // clicks could cross it.
      if (gaps > OUTLIER_GAPS) apart += Math.min(gaps, MOST_GAPS) * pointsPerGap;
      const level = { half, features, points: pointsOf(features, weights) - apart };
      this.levels.push(level);
      this.levelOf.set(score, level);
    });
  }

  featuresOf(score: number): RetrieverFeatures {
    return this.levelOf.get(score)!.features;
  }

  /** The score that one point is worth, away from other candidates. */
  get perPoint(): number {
    return 2 * this.halfPerPoint;
  }

  /** How far a score moves when it gains these points. It passes exactly the candidates that then have fewer. */
  moveOf(score: number, gained: number): number {
    if (gained === 0) return 0;
    const own = this.levelOf.get(score)!;
    const points = own.points + gained;
    const index = this.countAbove(points);
    const [above, below] = [this.levels[index - 1], this.levels[index]];
    const nearest =
      !below || (above && above.points - points < points - below.points) ? above! : below;
    // A score that lands in a wide gap stays near the closer end. Otherwise the gap would magnify a small move.
    const inGap =
      above && below ? (above.half - below.half) / (above.points - below.points) : Infinity;
    const slope = Math.min(this.halfPerPoint, inGap);
    return 2 * (nearest.half - own.half + slope * (points - nearest.points));
  }

  /** A binary search. */
  private countAbove(points: number): number {
    let [low, high] = [0, this.levels.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.levels[middle]!.points > points) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** The mean gap between neighbours. The widest is left out, because it may lead to an outlier. */
function usualGapOf(halves: readonly number[]): number {
  const gaps = halves.slice(1).map((half, index) => halves[index]! - half);
  if (gaps.length > 1) gaps.splice(gaps.indexOf(Math.max(...gaps)), 1);
  return gaps.reduce((sum, gap) => sum + gap / gaps.length, 0) || 1 / 2;
}
