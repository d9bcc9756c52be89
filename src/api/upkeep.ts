import type { Policy, PolicyOptions } from '../../domain/gate/policy';
import type { Progress } from '../../domain/upkeep/job';
import { rebuild, type Rebuilt } from '../../domain/upkeep/rebuild';
import { erase, prune, type EraseCounts, type PruneCounts } from '../../domain/upkeep/removal';
import { report, type Report } from '../../domain/upkeep/report';
import { setPolicy } from '../../domain/upkeep/set-policy';
import { stats, type Stats } from '../../domain/upkeep/stats';
import { verify, type Verification } from '../../domain/upkeep/verify';
import { policy } from '../input/options';
import { fields, invalid, parse } from '../input/parse';
import { namespaceIn, namespacesFields, parseSelector, type Namespaces } from '../input/selector';
import { millisecondsOf, periodFields, periodOf, time } from '../input/time';
import { dryRun, id, jobOptions, onProgress } from '../input/values';
import type { Context } from './context';

/** An `undefined` is refused here, so that an unset variable cannot widen an erasure. */
export type Selector = ({ namespace: string } | { allNamespaces: true }) & {
  profileId?: string;
  targetId?: string;
  actorId?: string;
  /** One event: by the id that it was given, or by the number that foldgate gave it. */
  id?: string;
  eventId?: string;
};

export interface JobOptions {
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** From `since` on, and before `until`. Each is a `Date` or epoch milliseconds. */
export interface Period {
  since?: Date | number | undefined;
  until?: Date | number | undefined;
}

/** All of these are safe beside live writers. */
export interface Upkeep {
  /** Totals for one namespace, or else for all. */
  stats(options?: { namespace?: string | undefined }): Promise<Stats>;
  /** What a holdout shows, how the requests of each variant fared, and whose events were clamped most. */
  report(
    options?: JobOptions & Period & Namespaces & { profileId?: string | undefined },
  ): Promise<Report>;
  /** Changes the stated parts of the policy, and gives the whole. If it is cut short, run it again. */
  setPolicy(policy: PolicyOptions, options?: JobOptions): Promise<Policy>;
  /** Compares every key's state with what its log adds up to. */
  verify(options?: JobOptions): Promise<Verification>;
  /** Repairs every key's state from its log. */
  rebuild(options?: JobOptions): Promise<Rebuilt>;
  /** Removes old implicit events, serves and claims. No posterior changes. */
  prune(
    options: JobOptions & { before: Date | number; dryRun?: boolean | undefined },
  ): Promise<PruneCounts>;
  /** Removes the matching rows from every table, and their weight from the posteriors. */
  erase(
    selector: Selector,
    options?: JobOptions & { dryRun?: boolean | undefined },
  ): Promise<EraseCounts>;
}

const statsOptions = fields({ namespace: id.optional() });
const reportOptions = fields({
  ...namespacesFields,
  profileId: id.optional(),
  ...periodFields,
  onProgress,
});
const pruneOptions = fields({ before: time, dryRun, onProgress });
const eraseOptions = fields({ dryRun, onProgress });

export function upkeep(context: Context, scrub: () => Promise<void>): Upkeep {
  const { reads, clock } = context;
  const jobOf = (options: unknown) => ({
    ...context,
    report: parse(jobOptions, options, ['options']).onProgress,
  });

  return {
    stats(options = {}) {
      const filter = parse(statsOptions, options);
      return reads.snapshot((readers) => stats(readers, filter));
    },

    report(options = {}) {
      const { profileId, onProgress, ...scope } = parse(reportOptions, options);
      return report(
        { ...context, report: onProgress },
        { namespace: namespaceIn(scope), profileId, ...periodOf(scope) },
      );
    },

    verify: (options = {}) => verify(jobOf(options)),
    rebuild: (options = {}) => rebuild(jobOf(options)),

    setPolicy: (stated, options = {}) =>
      setPolicy(jobOf(options), parse(policy, stated, ['policy'], 'INVALID_CONFIG')),

    prune(options) {
      const { before, dryRun, onProgress } = parse(pruneOptions, options);
      if (millisecondsOf(before) > clock.now())
        throw invalid(['before'], 'is in the future, so it would remove what is not old yet');
      return prune({ ...context, report: onProgress }, millisecondsOf(before), dryRun);
    },

    async erase(selector, options = {}) {
      const filter = parseSelector(selector);
      const { dryRun, onProgress } = parse(eraseOptions, options, ['options']);
      if (Object.keys(filter).length === 0) {
        throw invalid(
          ['selector'],
          'would erase everything. Narrow it by profileId, targetId or actorId',
        );
      }
      const counts = await erase({ ...context, report: onProgress }, filter, dryRun);
      if (!dryRun) await scrub();
      return counts;
    },
  };
}
