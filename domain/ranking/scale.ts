/** The usual gap is measured among this many of the best distinct scores. */
const LEADERS = 10;
/** A score counts as an outlier if its gap to the next is more than this many usual gaps. */
const OUTLIER_GAPS = 40;
/** A wider gap counts as this many. Otherwise the numbers below an outlier would lose their precision. */
const MOST_GAPS = 1000;

/**
 * The lead that a gap between scores stands for. It grows like a square root: 0.2 for the usual
 * gap, and 1.2 for ten times that.
 */
const leadOf = (gaps: number) => (Math.sqrt(1 + Math.min(gaps, OUTLIER_GAPS)) - 1) / 2;

/** What the retriever thinks of a candidate: the features `place` and `score`, or their weights. */
export type Standing = Readonly<Record<'place' | 'score', number>>;

const pointsOf = (standing: Standing, weights: Standing) =>
  standing.place * weights.place + standing.score * weights.score;

/** The points between the first place and this one, among evenly spaced scores. */
export const costOf = (place: number, weights: Standing) =>
  -pointsOf({ place: -Math.log(place), score: (1 - place) * leadOf(1) }, weights);

/** The candidates that share one score. */
export interface Level {
  readonly score: number;
  readonly standing: Standing;
  readonly points: number;
  /** Its score, counted in usual gaps from the best. */
  readonly height: number;
}

export const finite = (value: number) =>
  Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, value));

/**
 * Converts between the host's scores, points and heights. Feedback is weighed in points, and candidates
 * are ordered by height. Neither changes if every score is multiplied or shifted, and in neither is
 * a move lost in rounding.
 */
export class Scale {
  private readonly levels: Level[] = [];
  private readonly byScore = new Map<number, Level>();
  /** Scores are halved, so that the distance between the largest numbers is still a number. */
  private readonly halfGap: number;
  /** The height that one point is worth, away from other candidates. */
  readonly perPoint: number;

  constructor(scores: readonly number[], weights: Standing) {
    const sorted = Float64Array.from(scores).sort().reverse();
    this.halfGap = usualGapOf([...new Set(sorted)].slice(0, LEADERS).map((score) => score / 2));
    this.perPoint = 1 / costOf(2, weights);

    let apart = 0;
    sorted.forEach((score, index) => {
      if (this.byScore.has(score)) return;
      const above = this.levels.at(-1);
      const gaps = above ? Math.min(MOST_GAPS, (above.score / 2 - score / 2) / this.halfGap) : 0;
      const standing = {
        place: -Math.log(index + 1),
        score: (above?.standing.score ?? 0) - leadOf(gaps),
      };
      // The gap below an outlier counts at its full width, whatever the trust. Otherwise a few
      // clicks could cross it.
      if (gaps > OUTLIER_GAPS) apart += gaps / this.perPoint;
      const points = pointsOf(standing, weights) - apart;
      const level = { score, standing, points, height: (above?.height ?? 0) - gaps };
      this.levels.push(level);
      this.byScore.set(score, level);
    });
  }

  levelOf(score: number): Level {
    return this.byScore.get(score)!;
  }

  /** How much height a level gains with these points. It passes exactly the levels that then have fewer. */
  rise(own: Level, gained: number): number {
    if (gained === 0) return 0;
    const points = own.points + gained;
    const { above, below, nearest } = this.around('points', points);
    // A score that lands in a wide gap stays near the closer end. Otherwise the gap would magnify a small move.
    const inGap =
      above && below ? (above.height - below.height) / (above.points - below.points) : Infinity;
    return nearest.height - own.height + Math.min(this.perPoint, inGap) * (points - nearest.points);
  }

  /** How far a level's score moves when it comes to this height, even if the score is too large to show it. */
  moveTo(own: Level, height: number): number {
    if (height === own.height) return 0;
    const { nearest } = this.around('height', height);
    return finite(
      2 * (nearest.score / 2 - own.score / 2 + this.halfGap * (height - nearest.height)),
    );
  }

  scoreAt(height: number): number {
    const { nearest } = this.around('height', height);
    return finite(2 * (nearest.score / 2 + this.halfGap * (height - nearest.height)));
  }

  /** The score that one unit of height is worth. */
  get usualGap(): number {
    return finite(2 * this.halfGap);
  }

  /** A binary search. */
  private around(measure: 'points' | 'height', value: number) {
    let [low, high] = [0, this.levels.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.levels[middle]![measure] > value) low = middle + 1;
      else high = middle;
    }
    const [above, below] = [this.levels[low - 1], this.levels[low]];
    const isAboveNearer = !below || (above && above[measure] - value < value - below[measure]);
    return { above, below, nearest: isAboveNearer ? above! : below };
  }
}

/** The mean gap between neighbours. The widest is left out, because it may lead to an outlier. */
function usualGapOf(halves: readonly number[]): number {
  const gaps = halves.slice(1).map((half, index) => halves[index]! - half);
  if (gaps.length > 1) gaps.splice(gaps.indexOf(Math.max(...gaps)), 1);
  return gaps.reduce((sum, gap) => sum + gap / gaps.length, 0) || 1 / 2;
}
