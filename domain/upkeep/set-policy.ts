import { newPolicy, type Policy, type PolicyOptions } from '../gate/policy';
import type { Job } from './job';
import { rebuildMasses } from './rebuild';

export async function setPolicy(job: Job, stated: PolicyOptions): Promise<Policy> {
  await job.access.atomicUnit(async (unit) => {
    // A writer reads the policy after it has locked its keys. So once this lock is held, no writer
    // is using the old policy.
    const [, { policy }] = await Promise.all([unit.keys.lockAll(), unit.settings.get()]);
    await unit.settings.savePolicy(newPolicy(stated, policy));
    await unit.holdings.forgetSums();
  });
  // This runs even if the half-life is unchanged, because an earlier call may have been cut short.
  if (stated.halfLifeMs !== undefined) await rebuildMasses(job);
  return (await job.reads.read(({ settings }) => settings.get())).policy;
}
