import type { Progress } from '../../domain/upkeep/job';
import { rebuild, type Rebuilt } from '../../domain/upkeep/rebuild';
import { erase, prune, type EraseCounts, type PruneCounts } from '../../domain/upkeep/removal';
import { stats, type Stats } from '../../domain/upkeep/stats';
import { verify, type Verification } from '../../domain/upkeep/verify';
import { fields, invalid, parse } from '../input/parse';
import { parseSelector } from '../input/selector';
import { millisecondsOf, time } from '../input/time';
import { dryRun, jobOptions, onProgress } from '../input/values';
import type { Context } from './context';

export type Selector = ({ namespace: string } | { allNamespaces: true }) & {
  profileId?: string;
  targetId?: string;
  actorId?: string;
};

export interface JobOptions {
  onProgress?: (progress: Progress) => void;
}

/** All of these are safe beside live writers. */
export interface Upkeep {
  /** Totals over all namespaces. */
  stats(): Promise<Stats>;
  /** Compares every key's state with what its log adds up to. */
  verify(options?: JobOptions): Promise<Verification>;
  /** Repairs every key's state from its log. */
  rebuild(options?: JobOptions): Promise<Rebuilt>;
  /** Removes old implicit events, serves and claims. No posterior changes. */
  prune(options: JobOptions & { before: Date | number; dryRun?: boolean }): Promise<PruneCounts>;
  /** Removes the matching rows from every table, and their weight from the posteriors. */
  erase(selector: Selector, options?: JobOptions & { dryRun?: boolean }): Promise<EraseCounts>;
}

const pruneOptions = fields({ before: time, dryRun, onProgress });
const eraseOptions = fields({ dryRun, onProgress });

export function upkeep(context: Context, scrub: () => Promise<void>): Upkeep {
  const { reads, policy, clock } = context;
  const jobOf = (options: unknown) => ({
    ...context,
    report: parse(jobOptions, options, ['options']).onProgress,
  });

  return {
    stats: () => reads.snapshot((readers) => stats(readers, policy)),
    verify: (options = {}) => verify(jobOf(options), clock),
    rebuild: (options = {}) => rebuild(jobOf(options), clock),

    prune(options) {
      const { before, dryRun, onProgress: report } = parse(pruneOptions, options);
      if (millisecondsOf(before) > clock.now()) {
        throw invalid(
          ['before'],
          'is in the future, so all implicit events until then would be refused',
        );
      }
      return prune({ ...context, report }, millisecondsOf(before), dryRun);
    },

    async erase(selector, options = {}) {
      const filter = parseSelector(selector);
      const { dryRun, onProgress: report } = parse(eraseOptions, options, ['options']);
      if (Object.keys(filter).length === 0) {
        throw invalid(
          ['selector'],
          'would erase everything. Narrow it by profileId, targetId or actorId',
        );
      }
      const counts = await erase({ ...context, report }, filter, dryRun);
      if (!dryRun) await scrub();
      return counts;
    },
  };
}
