/** What is believed of one weight before there is any example: a normal prior, with a floor. */
export interface Prior {
  readonly start: number;
  readonly spread: number;
  readonly least: number;
}

/** A few rows of numbers, of which some were chosen. */
export interface Choice {
  /** Row after row, each with one number for each weight. */
  readonly rows: Float64Array;
  /** How much each row counts as chosen. */
  readonly chosen: Float64Array;
}

export interface Estimate {
  readonly weight: number;
  /** The standard error. */
  readonly error: number;
}

const MAX_STEPS = 20;
const MAX_SWEEPS = 100;
/** Changes of the loss and of a weight that are too small to matter. */
const SETTLED_LOSS = 0.01;
const SETTLED_WEIGHT = 1e-9;

/**
 * The most probable weights of a softmax over each choice's rows (a conditional logit), by Newton's
 * method. It awaits `pause` after each pass over the choices.
 */
export async function fit(
  choices: readonly Choice[],
  priors: readonly Prior[],
  pause: () => Promise<void>,
): Promise<Estimate[]> {
  let best = curveAt(
    priors.map(({ start }) => start),
    choices,
    priors,
  );
  let weights = newtonStep(best, priors);
  for (let step = 0; step < MAX_STEPS; step++) {
    await pause();
    const curve = curveAt(weights, choices, priors);
    if (Math.abs(best.loss - curve.loss) < SETTLED_LOSS) return estimatesAt(curve);
    // A step that made things worse went too far, and is halved.
    if (curve.loss < best.loss) weights = newtonStep((best = curve), priors);
    else weights = weights.map((weight, index) => (weight + best.weights[index]!) / 2);
  }
  return estimatesAt(best);
}

/** The variances are on the diagonal of the inverse of the Hessian. */
function estimatesAt({ weights, hessian }: Curve): Estimate[] {
  const zeros = weights.map(() => 0);
  return weights.map((weight, index) => {
    const gradient = Float64Array.from(zeros).with(index, -1);
    const column = newtonStep({ weights: zeros, gradient, hessian });
    return { weight, error: Math.sqrt(Math.max(0, column[index]!)) };
  });
}

type Curve = ReturnType<typeof curveAt>;

/** The loss at these weights, with its gradient and the lower half of its Hessian. */
function curveAt(weights: number[], choices: readonly Choice[], priors: readonly Prior[]) {
  const size = weights.length;
  const [gradient, hessian] = [new Float64Array(size), new Float64Array(size * size)];
  let loss = 0;
  priors.forEach(({ start, spread }, index) => {
    loss += ((weights[index]! - start) / spread) ** 2 / 2;
    gradient[index] = (weights[index]! - start) / spread ** 2;
    hessian[index * size + index] = 1 / spread ** 2;
  });

  const [mean, offset] = [new Float64Array(size), new Float64Array(size)];
  for (const { rows, chosen } of choices) {
    const logChances = logSoftmax(rows, weights);
    let total = 0;
    mean.fill(0);
    for (let row = 0; row < chosen.length; row++) {
      const chance = Math.exp(logChances[row]!);
      for (let i = 0; i < size; i++) mean[i]! += chance * rows[row * size + i]!;
      total += chosen[row]!;
      loss -= chosen[row]! * logChances[row]!;
    }
    for (let row = 0; row < chosen.length; row++) {
      const expected = total * Math.exp(logChances[row]!);
      for (let i = 0; i < size; i++) {
        offset[i] = rows[row * size + i]! - mean[i]!;
        if (offset[i] === 0) continue;
        gradient[i]! -= chosen[row]! * offset[i]!;
        for (let j = 0; j <= i; j++) hessian[i * size + j]! += expected * offset[i]! * offset[j]!;
      }
    }
  }
  return { weights, loss, gradient, hessian };
}

function logSoftmax(rows: Float64Array, weights: readonly number[]): number[] {
  const sums: number[] = [];
  for (let start = 0; start < rows.length; start += weights.length) {
    let sum = 0;
    for (let i = 0; i < weights.length; i++) sum += weights[i]! * rows[start + i]!;
    sums.push(sum);
  }
  const most = Math.max(...sums);
  const logTotal = most + Math.log(sums.reduce((total, sum) => total + Math.exp(sum - most), 0));
  return sums.map((sum) => sum - logTotal);
}

/** Solves for one weight at a time (Gauss-Seidel), which also keeps each above its floor. */
function newtonStep(
  { weights, gradient, hessian }: Omit<Curve, 'loss'>,
  priors?: readonly Prior[],
): number[] {
  const [next, size] = [[...weights], weights.length];
  for (let sweep = 0, isSettled = false; sweep < MAX_SWEEPS && !isSettled; sweep++) {
    isSettled = true;
    for (let i = 0; i < size; i++) {
      let slope = gradient[i]!;
      for (let j = 0; j < size; j++)
        slope += hessian[Math.max(i, j) * size + Math.min(i, j)]! * (next[j]! - weights[j]!);
      const weight = Math.max(
        priors?.[i]!.least ?? -Infinity,
        next[i]! - slope / hessian[i * size + i]!,
      );
      isSettled &&= Math.abs(weight - next[i]!) < SETTLED_WEIGHT;
      next[i] = weight;
    }
  }
  return next;
}
