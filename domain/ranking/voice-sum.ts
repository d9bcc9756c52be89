import type { Side } from '../gate/signal';
import { ANONYMOUS, IN_REQUEST } from './voice';

/** Anonymous events that are closer than this may have one sender, and count as one. */
const BURST_MS = 10 * 60_000;

/** Adds up the uses for a target and against it. Events must come newest first. */
export class SideSums {
  private positive: VoiceSum | undefined;
  private negative: VoiceSum | undefined;

  /** One actor counts for at most `actorLimit` on each side. */
  constructor(private readonly actorLimit: number) {}

  of(signedWeight: number): VoiceSum {
    return signedWeight > 0
      ? (this.positive ??= new VoiceSum(this.actorLimit))
      : (this.negative ??= new VoiceSum(this.actorLimit));
  }

  /** Votes worth `voted` uses cancel that many anonymous ones on the other side, however those are worded. */
  counts(voted: number): Record<Side, number> {
    return {
      positive: this.positive?.totalLess(Math.max(0, -voted)) ?? 0,
      negative: this.negative?.totalLess(Math.max(0, voted)) ?? 0,
    };
  }
}

/** Adds up one side, so that one person cannot count as many. */
class VoiceSum {
  private total = 0;
  private byActor: Map<number, number> | undefined;
  /** For each anonymous event so far: the largest sum of events up to it that are all at least `BURST_MS` apart. */
  private readonly bursts: { atMs: number; best: number }[] = [];

  constructor(private readonly actorLimit: number) {}

  add(voice: number, atMs: number, uses: number): void {
    if (voice === IN_REQUEST) this.total += uses;
    else if (voice === ANONYMOUS) this.addAnonymous(atMs, uses);
    else this.addOfActor(voice, uses);
  }

  /** The total, less up to `cancelled` anonymous uses. */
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
