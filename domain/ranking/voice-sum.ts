import type { Side } from '../gate/signal';
import { USES_PER_CAP } from '../memory/trace';
import { ANONYMOUS, BURST_MS, IN_REQUEST } from '../memory/voice';

export type Counts = Record<Side, number>;

/** How much one actor counts for at most: in this profile, and in a crowd. */
export interface Shares {
  readonly fair: number;
  readonly least: number;
}

/** Adds up the uses for a target and against it. Events must come newest first. */
export class SideSums {
  private positive: VoiceSum | undefined;
  private negative: VoiceSum | undefined;

  constructor(private readonly shares: Shares) {}

  of(signedWeight: number): VoiceSum {
    return signedWeight > 0
      ? (this.positive ??= new VoiceSum(this.shares))
      : (this.negative ??= new VoiceSum(this.shares));
  }

  /** `votes` is the balance of the votes. In a person's own profile, a vote takes back their clicks on the other side. */
  counts(votes: number, isPersonal: boolean): Counts {
    const countOf = (sum: VoiceSum | undefined, against: number) =>
      sum ? sum.totalAgainst(against) * (isPersonal ? Math.max(0, 1 - against) : 1) : 0;
    return {
      positive: countOf(this.positive, Math.max(0, -votes)),
      negative: countOf(this.negative, Math.max(0, votes)),
    };
  }
}

/** Adds up one side, so that one person cannot count as many. */
export class VoiceSum {
  private inRequests = 0;
  private byActor: Map<number, { sum: number; heaviest: number }> | undefined;
  /** For each anonymous event so far: the largest sum of events up to it that are all at least `BURST_MS` apart. */
  private readonly bursts: { atMs: number; best: number }[] = [];

  constructor(private readonly shares: Shares) {}

  add(voice: number, atMs: number, uses: number): void {
    if (voice === IN_REQUEST) this.inRequests += uses;
    else if (voice === ANONYMOUS) this.addAnonymous(atMs, uses);
    else this.addOfActor(voice, uses);
  }

  /**
   * The total, if this many votes are on the other side. Each cancels a cap of anonymous uses, however those
   * are worded. Against one vote an actor counts as in a crowd, so that nobody can cancel it alone.
   */
  totalAgainst(votes: number): number {
    let total =
      this.inRequests + Math.max(0, (this.bursts.at(-1)?.best ?? 0) - USES_PER_CAP * votes);
    for (const { sum, heaviest } of this.byActor?.values() ?? []) {
      const upTo = (share: number) => Math.max(heaviest, Math.min(sum, share));
      const least = upTo(this.shares.least);
      total += least + (upTo(this.shares.fair) - least) * Math.max(0, 1 - votes);
    }
    return total;
  }

  private addAnonymous(atMs: number, uses: number): void {
    const before = this.bursts.at(-1)?.best ?? 0;
    const apart = this.bursts.findLast((later) => later.atMs - atMs >= BURST_MS)?.best ?? 0;
    const best = Math.max(before, apart + uses);
    this.bursts.push({ atMs, best });
  }

  private addOfActor(voice: number, uses: number): void {
    const own = (this.byActor ??= new Map<number, never>()).get(voice);
    if (!own) return void this.byActor.set(voice, { sum: uses, heaviest: uses });
    own.sum += uses;
    own.heaviest = Math.max(own.heaviest, uses);
  }
}
