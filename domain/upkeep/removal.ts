import type { Key } from '../gate/key';
import { walk, type Job } from './job';
import { removeEntries, removeUnloggedMass } from './remove-entries';
import type { RowFilter } from './row-filter';

export interface PruneCounts {
  events: number;
  serves: number;
  claims: number;
}

export interface EraseCounts extends PruneCounts {
  /** The keys that the selector covers whole. */
  keys: number;
}

export async function prune(job: Job, beforeMs: number, dryRun: boolean): Promise<PruneCounts> {
  // The cut is stored first, so that no event can be removed and then sent again unnoticed.
  if (!dryRun) await job.access.atomicUnit((unit) => unit.settings.retainFrom(beforeMs));
  return removeRows(job, { beforeMs }, 'keep', dryRun);
}

export async function erase(job: Job, filter: RowFilter, dryRun: boolean): Promise<EraseCounts> {
  let keys = 0;
  for await (const found of wholeKeys(job, filter)) keys += found.length;
  const counts = await removeRows(job, filter, 'remove', dryRun);
  if (!dryRun) {
    // Last, so that it also takes what a prune has made a remainder of meanwhile.
    for await (const found of wholeKeys(job, filter)) {
      await job.access.atomicUnit((unit) => removeUnloggedMass(unit, found, job.policy));
    }
  }
  return { ...counts, keys };
}

async function* wholeKeys(job: Job, filter: RowFilter): AsyncGenerator<Key[]> {
  if (filter.actorId !== undefined) return;
  for await (const span of walk(job, 'keys')) {
    const found = await job.reads.read(({ keys }) => keys.matching(filter, span));
    if (found.length > 0) yield found;
  }
}

/** Rows are found without a lock and removed in short units, each of which leaves the state exact. */
async function removeRows(
  job: Job,
  filter: RowFilter,
  weight: 'keep' | 'remove',
  dryRun: boolean,
): Promise<PruneCounts> {
  const { access, reads, policy } = job;
  const counts = { events: 0, serves: 0, claims: 0 };

  // Serves go before the log, so that a scorer cannot grade them back into it.
  for (const table of ['serves', 'claims'] as const) {
    for await (const span of walk(job, table)) {
      const seqs = await reads.read((readers) => readers[table].matching(filter, span));
      if (seqs.length === 0) continue;
      counts[table] += dryRun
        ? seqs.length
        : await access.atomicUnit((unit) => unit[table].remove(seqs));
    }
  }

  for await (const span of walk(job, 'log')) {
    const found = await reads.read(({ log }) => log.matching(filter, span));
    if (found.length === 0) continue;
    const removed = dryRun
      ? { events: found.length, claims: found.filter((entry) => entry.claim).length }
      : await access.atomicUnit((unit) => removeEntries(unit, found, weight, policy));
    counts.events += removed.events;
    counts.claims += removed.claims;
  }
  return counts;
}
