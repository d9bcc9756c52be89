/** Sums over some requests of one side: of their weights, of the squares of those, and of the weights of the used ones. */
interface Side {
  weight: number;
  squares: number;
  used: number;
}

/** Requests that get their side together. They are not independent: some people click far more than others. */
export interface Cluster {
  readonly learnt: Side;
  readonly heldOut: Side;
  requests: number;
  used: number;
  /** How many such clusters there are. */
  times: number;
}

/** The chance that the range ever misses, however often it is read. */
const ERROR_RATE = 0.05;
/** The range is made for a difference of about this size. Any other value would be as sound, only slower. */
const USUAL_DIFFERENCE = 0.2;
/** With fewer clusters on a side, their spread says too little. */
const LEAST_CLUSTERS = 10;

const noSide = (): Side => ({ weight: 0, squares: 0, used: 0 });

export function newCluster(times: number): Cluster {
  return { learnt: noSide(), heldOut: noSide(), requests: 0, used: 0, times };
}

const rateOf = (side: Side, without = noSide()) =>
  (side.used - without.used) / (side.weight - without.weight);

/** The difference between the sides' rates of use, and how far off it may be. */
export function compareSides(clusters: readonly Cluster[]) {
  const sum = (termOf: (cluster: Cluster) => number) =>
    clusters.reduce((total, cluster) => total + cluster.times * termOf(cluster), 0);
  const whole = (name: 'learnt' | 'heldOut') => ({
    weight: sum((cluster) => cluster[name].weight),
    squares: sum((cluster) => cluster[name].squares),
    used: sum((cluster) => cluster[name].used),
    clusters: sum((cluster) => Number(cluster[name].weight > 0)),
  });
  const [learnt, heldOut] = [whole('learnt'), whole('heldOut')];
  const fewest = Math.min(learnt.clusters, heldOut.clusters);
  const difference = fewest === 0 ? 0 : rateOf(learnt) - rateOf(heldOut);
  const missing = Math.max(0, LEAST_CLUSTERS - fewest);
  if (missing > 0) return { difference, margin: Infinity, missing };

  // The jackknife: how far the difference moves when one cluster is left out. A busy actor moves it far.
  const jackknife = sum(
    (each) => (rateOf(learnt, each.learnt) - rateOf(heldOut, each.heldOut) - difference) ** 2,
  );
  // A small side can lack spread by chance, so the spread of both sides together is a floor.
  // The 1 keeps that above 0 while nothing is used.
  const requests = sum((each) => each.requests);
  const rate = sum((each) => each.used) / requests;
  const spread = (1 + sum((each) => (each.used - rate * each.requests) ** 2)) / requests;
  const pooled =
    spread * (learnt.squares / learnt.weight ** 2 + heldOut.squares / heldOut.weight ** 2);
  return { difference, margin: anytimeMargin(Math.max(jackknife, pooled)), missing };
}

/** Robbins's normal mixture bound: about three standard errors, where a single look would need two. */
function anytimeMargin(variance: number): number {
  const information = USUAL_DIFFERENCE ** 2 / variance;
  const squaredErrors = (1 + 1 / information) * Math.log((1 + information) / ERROR_RATE ** 2);
  return Math.sqrt(variance * squaredErrors);
}
