import { massOf, type Evidence } from '../gate/evidence';
import { capOf, type Policy } from '../gate/policy';
import type { Side } from '../gate/signal';
import { SAME } from '../questions/likeness';
import { packed, type PackedQuestions } from '../questions/packed-questions';
import type { ImplicitFeatures } from './features';
import { SideSums } from './voice-sum';

/** How many of a key's admitted events are read. The default policy admits 98 in eight half-lives. */
export const RECALLED_EVENTS = 128;
/** An event counts for ranking until it is this many half-lives old. */
const REMEMBERED_HALF_LIVES = 8;

/** Ranking counts in uses. As under the default policy, this many of them fill the cap. */
export const USES_PER_CAP = 15;
/**
 * A key's admitted implicit events that had a question, newest first. There is a list for each field,
 * which takes a quarter of the memory of an object for each event.
 * Only the first `questions.count` events are used.
 */
export interface Admitted {
  /** Negative for an event against the target. */
  readonly weights: readonly number[];
  readonly timesMs: readonly number[];
  readonly voices: readonly number[];
  readonly questions: PackedQuestions;
}

export const NONE_ADMITTED: Admitted = {
  weights: [],
  timesMs: [],
  voices: [],
  questions: packed([]),
};

/** The part of an event or a vote that counts for a question of this likeness: an eighth at 0.5. */
export const reachOf = (likeness: number) => Math.min(1, likeness * likeness * likeness);

export function rememberedSince(nowMs: number, policy: Policy): number {
  return Math.max(0, Math.ceil(nowMs - REMEMBERED_HALF_LIVES * policy.halfLifeMs));
}

/** How many uses an event is still worth. It fades more slowly than the mass that it took up. */
export function usesIn(weight: number, atMs: number, nowMs: number, policy: Policy) {
  const lifeMs = REMEMBERED_HALF_LIVES * policy.halfLifeMs;
  const age = Math.min(1, Math.max(0, nowMs - atMs) / lifeMs);
  return USES_PER_CAP * Math.min(1, Math.abs(weight) / capOf(policy)) * (1 - age * age * age);
}

/** Logarithms, so that the first few events count most. Each divisor is the count at which its feature is ln 2. */
function featuresOf(same: Counts, similar: Counts, general: Counts): ImplicitFeatures {
  return {
    uses: Math.log1p(same.positive),
    negatives: -Math.log1p(same.negative / 3),
    similarUses: Math.log1p(similar.positive / 0.2),
    similarNegatives: -Math.log1p(similar.negative / 0.5),
    generalUses: Math.log1p(general.positive / 15) - Math.log1p(general.negative / 15),
  };
}

export type Counts = Record<Side, number>;

const FULL = { positive: USES_PER_CAP, negative: 0 };
/** The features of a target whose cap is filled with uses. */
export const FULL_USES = featuresOf(FULL, FULL, FULL);

/** `likeness` has a number for each event. `votes` is the balance of those on this and similar questions. */
export function implicitFeatures(
  { evidence, admitted }: { evidence: Evidence; admitted: Admitted },
  likeness: readonly number[],
  votes: number,
  nowMs: number,
  policy: Policy,
): ImplicitFeatures {
  const actorLimit = policy.actorShare < 1 ? policy.actorShare * USES_PER_CAP : Infinity;
  const [same, similar] = [new SideSums(actorLimit), new SideSums(actorLimit)];
  const mass = massOf(evidence, nowMs, policy);
  const decayRate = Math.LN2 / policy.halfLifeMs;
  let { positive, negative } = mass;
  for (let index = 0; index < likeness.length; index++) {
    const weight = admitted.weights[index]!;
    const atMs = admitted.timesMs[index]!;
    const left = weight * Math.exp((atMs - mass.atMs) * decayRate);
    if (weight > 0) positive -= left;
    else negative += left;

    if (likeness[index] === 0) continue;
    const [voice, uses] = [admitted.voices[index]!, usesIn(weight, atMs, nowMs, policy)];
    similar.of(weight).add(voice, atMs, uses * reachOf(likeness[index]!));
    if (likeness[index] === SAME) same.of(weight).add(voice, atMs, uses);
  }

  // The mass that is left had no query, unless it is only a trace of events too old to be read.
  const trace = capOf(policy) / 2 ** REMEMBERED_HALF_LIVES;
  const inUses = (left: number) => (left > trace ? (USES_PER_CAP * left) / capOf(policy) : 0);
  return featuresOf(same.counts(USES_PER_CAP * votes), similar.counts(USES_PER_CAP * votes), {
    positive: inUses(positive),
    negative: inUses(negative),
  });
}
