import type { Profile } from '../gate/key';
import type { Policy } from '../gate/policy';
import { liftOf, posteriorOf, type Posterior } from '../gate/posterior';
import type { ReadAccess } from '../ports/read-access';

export interface TopTarget extends Posterior {
  readonly targetId: string;
}

const PAGE_SIZE = 2000;

/** Decay reorders targets as time passes, so no index can hold the order: each one is read. */
export async function top(
  reads: ReadAccess,
  profile: Profile,
  { limit, nowMs }: { limit: number; nowMs: number },
  policy: Policy,
): Promise<TopTarget[]> {
  const byMeanThenId = (a: TopTarget, b: TopTarget) =>
    liftOf(b.mean, policy) - liftOf(a.mean, policy) || (a.targetId < b.targetId ? -1 : 1);

  let best: TopTarget[] = [];
  for (let after = ''; ; await reads.pause()) {
    const page = await reads.read(({ keys }) => keys.ofProfile(profile, after, PAGE_SIZE));
    for (const { targetId, state } of page) {
      if (state.counts.folded === 0 && state.implicit.isEmpty) continue;
      const target = { targetId, ...posteriorOf(state, nowMs, policy) };
      const cutOff = best[limit - 1];
      if (!cutOff || byMeanThenId(target, cutOff) < 0) best.push(target);
    }
    best = best.sort(byMeanThenId).slice(0, limit);
    if (page.length < PAGE_SIZE) return best;
    after = page.at(-1)!.targetId;
  }
}
