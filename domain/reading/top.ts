import { massOf } from '../gate/evidence';
import type { Profile } from '../gate/key';
import { liftOf, posteriorOf, type Posterior } from '../gate/posterior';
import type { Side, VoteCounts } from '../gate/signal';
import type { ReadAccess } from '../ports/read-access';

export interface TopTarget extends Posterior {
  readonly targetId: string;
  /** The standing votes, and the decayed implicit weight on each side. */
  readonly votes: VoteCounts;
  readonly implicit: Readonly<Record<Side, number>>;
}

type Placed = Pick<TopTarget, 'targetId' | 'mean'>;

const PAGE_SIZE = 2000;

/** Decay reorders targets as time passes, so no index can hold the order: each one is read. */
export async function top(
  reads: ReadAccess,
  profile: Profile,
  { limit, order, nowMs }: { limit: number; order: 'best' | 'worst'; nowMs: number },
): Promise<TopTarget[]> {
  const policy = await reads.policy();
  const sign = order === 'best' ? 1 : -1;
  const byMeanThenId = (a: Placed, b: Placed) =>
    sign * (liftOf(b.mean, policy) - liftOf(a.mean, policy)) || (a.targetId < b.targetId ? -1 : 1);

  let leaders: TopTarget[] = [];
  for (let after = ''; ; await reads.pause()) {
    const page = await reads.read(({ keys }) => keys.ofProfile(profile, after, PAGE_SIZE));
    for (const { targetId, state } of page) {
      if (state.counts.folded === 0 && state.implicit.isEmpty) continue;
      const posterior = posteriorOf(state, nowMs, policy);
      const cutOff = leaders[limit - 1];
      if (cutOff && byMeanThenId({ targetId, mean: posterior.mean }, cutOff) > 0) continue;
      const { positive, negative } = massOf(state, nowMs, policy);
      leaders.push({
        targetId,
        ...posterior,
        votes: state.votes,
        implicit: { positive, negative },
      });
    }
    leaders = leaders.sort(byMeanThenId).slice(0, limit);
    if (page.length < PAGE_SIZE) return leaders;
    after = page.at(-1)!.targetId;
  }
}
