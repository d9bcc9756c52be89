import { massOf, type Evidence } from '../gate/evidence';
import { capOf, type Policy } from '../gate/policy';
import type { Side } from '../gate/signal';
import { SAME } from '../questions/likeness';
import { packed, type PackedQuestions } from '../questions/packed-questions';
import type { ImplicitFeatures } from './features';
import { ANONYMOUS, IN_REQUEST } from './voice';

/** How many of a key's admitted events are read. The default policy admits 98 in eight half-lives. */
export const RECALLED_EVENTS = 128;
/** An event counts for ranking until it is this many half-lives old. */
const REMEMBERED_HALF_LIVES = 8;

/** Ranking counts in uses. As under the default policy, this many of them fill the cap. */
export const USES_PER_CAP = 15;
/** Anonymous events that are closer than this may have one sender, and count as one. */
const BURST_MS = 10 * 60_000;

/**
 * A key's admitted implicit events that had a question, newest first. There is a list for each field,
 * which takes a quarter of the memory of an object for each event. Only the first `questions.count` count.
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

/** How much of an event or a vote reaches a question of this likeness. */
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

/** The first few events say the most. Each divisor is how many it takes to come to ln 2. */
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
  const mass = massOf(evidence, nowMs, policy);
  const actorLimit = policy.actorShare < 1 ? policy.actorShare * USES_PER_CAP : Infinity;
  const sums = () => ({ positive: new VoiceSum(actorLimit), negative: new VoiceSum(actorLimit) });
  const [same, similar] = [sums(), sums()];
  const general = { positive: mass.positive, negative: mass.negative };

  const decayRate = Math.LN2 / policy.halfLifeMs;
  for (let index = 0; index < likeness.length; index++) {
    const [weight, atMs] = [admitted.weights[index]!, admitted.timesMs[index]!];
    const left = Math.abs(weight) * Math.exp((atMs - mass.atMs) * decayRate);
    if (weight > 0) general.positive -= left;
    else general.negative -= left;
    const reach = reachOf(likeness[index]!);
    if (reach === 0) continue;
    const [voice, uses] = [admitted.voices[index]!, usesIn(weight, atMs, nowMs, policy)];
    (weight > 0 ? similar.positive : similar.negative).add(voice, atMs, uses * reach);
    if (likeness[index] === SAME)
      (weight > 0 ? same.positive : same.negative).add(voice, atMs, uses);
  }

  // The mass that is left had no question, unless it is only a trace of events too old to be read.
  const trace = capOf(policy) / 2 ** REMEMBERED_HALF_LIVES;
  const inUses = (left: number) => (left > trace ? (USES_PER_CAP * left) / capOf(policy) : 0);
  // A vote outweighs the anonymous events against it, however those are worded.
  const counted = ({ positive, negative }: typeof same) => ({
    positive: positive.totalLess(USES_PER_CAP * Math.max(0, -votes)),
    negative: negative.totalLess(USES_PER_CAP * Math.max(0, votes)),
  });
  return featuresOf(counted(same), counted(similar), {
    positive: inUses(general.positive),
    negative: inUses(general.negative),
  });
}

/** Adds up events, newest first, so that no one person can sound like a crowd. */
class VoiceSum {
  private total = 0;
  private byActor: Map<number, number> | undefined;
  /** After each anonymous event: the highest sum of those so far that are a burst apart. */
  private readonly bursts: { atMs: number; best: number }[] = [];

  constructor(private readonly actorLimit: number) {}

  add(voice: number, atMs: number, uses: number): void {
    if (voice === IN_REQUEST) this.total += uses;
    else if (voice === ANONYMOUS) this.addAnonymous(atMs, uses);
    else this.addOfActor(voice, uses);
  }

  /** With up to this many anonymous uses left out. */
  totalLess(cancelled: number): number {
    return this.total + Math.max(0, (this.bursts.at(-1)?.best ?? 0) - cancelled);
  }

  private addAnonymous(atMs: number, uses: number): void {
    const before = this.bursts.at(-1)?.best ?? 0;
    const apart = this.bursts.findLast((later) => later.atMs - atMs >= BURST_MS)?.best ?? 0;
    const best = Math.max(before, apart + uses);
    this.bursts.push({ atMs, best });
  }

  private addOfActor(voice: number, uses: number): void {
    const before = (this.byActor ??= new Map<number, number>()).get(voice) ?? 0;
    const after = Math.max(before, uses, Math.min(before + uses, this.actorLimit));
    this.byActor.set(voice, after);
    this.total += after - before;
  }
}
