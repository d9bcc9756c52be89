import { newPolicy, type Policy, type PolicyOptions } from '../gate/policy';
import type { Job } from './job';
import { rebuildMasses } from './rebuild';

export async function setPolicy(job: Job, stated: PolicyOptions): Promise<Policy> {
  await job.access.atomicUnit(async (unit) => {
    // A writer reads the policy once it has its keys, so after this none goes on under the old one.
    const [, { policy }] = await Promise.all([unit.keys.lockAll(), unit.settings.get()]);
    await unit.settings.savePolicy(newPolicy(stated, policy));
    await unit.holdings.forgetSums();
  });
  // Also when it is the stored half-life, because an earlier run may have been cut short.
  if (stated.halfLifeMs !== undefined) await rebuildMasses(job);
  return (await job.reads.read(({ settings }) => settings.get())).policy;
}
