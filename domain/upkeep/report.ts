import type { Profile } from '../gate/key';
import type { VariantCounts } from '../ports/report-reader';
import type { RowFilter } from '../ports/row-filter';
import { NO_QUESTION } from '../questions/question';
import { recall } from '../reading/recall';
import { trustReport, type TrustReport } from '../trust/trust-report';
import { GainTally, type Gain } from './gain';
import { rowsOf, type Job } from './job';

/** A part of a whole, from 0 to 1, with its 95% interval. The share is `null` if the whole is 0. */
export interface Proportion {
  readonly share: number | null;
  readonly low: number;
  readonly high: number;
}

export interface VariantReport {
  /** `null` for the requests that were served with none. */
  readonly variant: string | null;
  readonly requests: number;
  /** The requests in which any target was used, and those in which the first was. */
  readonly used: Proportion & { readonly count: number };
  readonly firstUsed: Proportion & { readonly count: number };
  /** A voter counts once for each request and side. The share is that of `up`. */
  readonly votes: Proportion & { readonly up: number; readonly down: number };
}

export interface Report {
  /** Only once `show` has been given a `holdout`. */
  readonly gain?: Gain;
  readonly variants: VariantReport[];
  /** The ten with the most clamped events, the most first. */
  readonly clampedActors: { readonly actorId: string; readonly clamped: number }[];
  /** Only for one profile of one namespace: how it ranks now, whatever the period. */
  readonly trust?: TrustReport;
}

const ACTORS_LISTED = 10;
const Z_95 = 1.959964;
const COUNTS = ['requests', 'used', 'firstUsed', 'up', 'down'] as const;

export async function report(job: Job, filter: RowFilter): Promise<Report> {
  const { namespace, profileId } = filter;
  const gain = await measureGain(job, filter);
  const isOneProfile = namespace !== undefined && profileId !== undefined;
  return {
    ...(gain && { gain }),
    variants: await variantsOf(job, filter),
    clampedActors: await clampedActorsOf(job, filter),
    ...(isOneProfile && { trust: await trustOf(job, { namespace, profileId }) }),
  };
}

async function measureGain(job: Job, filter: RowFilter): Promise<Gain | undefined> {
  const tally = new GainTally();
  for await (const rows of rowsOf(job, 'holdout', ({ reports }, at) =>
    reports.holdouts(filter, at),
  ))
    for (const row of rows) tally.add(row);
  return tally.gain();
}

async function trustOf({ reads }: Job, profile: Profile): Promise<TrustReport> {
  return trustReport((await recall(reads, profile, [], NO_QUESTION)).learnt);
}

async function variantsOf(job: Job, filter: RowFilter): Promise<VariantReport[]> {
  const totals = new Map<string | null, VariantCounts>();
  for await (const rows of rowsOf(job, 'requests', ({ reports }, at) =>
    reports.variants(filter, at),
  )) {
    for (const row of rows) {
      const total = totals.get(row.variant);
      if (total) for (const name of COUNTS) total[name] += row[name];
      else totals.set(row.variant, row);
    }
  }
  return [...totals.values()]
    .sort((a, b) => ((a.variant ?? '') < (b.variant ?? '') ? -1 : 1))
    .map(({ variant, requests, used, firstUsed, up, down }) => ({
      variant,
      requests,
      used: { count: used, ...proportion(used, requests) },
      firstUsed: { count: firstUsed, ...proportion(firstUsed, requests) },
      votes: { up, down, ...proportion(up, up + down) },
    }));
}

async function clampedActorsOf(job: Job, filter: RowFilter): Promise<Report['clampedActors']> {
  const totals = new Map<string, number>();
  for await (const rows of rowsOf(job, 'log', ({ reports }, at) => reports.clamped(filter, at)))
    for (const { actorId, clamped } of rows)
      totals.set(actorId, (totals.get(actorId) ?? 0) + clamped);

  let most: Report['clampedActors'] = [];
  for (const [actorId, clamped] of totals) {
    if (clamped < (most[ACTORS_LISTED - 1]?.clamped ?? 0)) continue;
    most = [...most, { actorId, clamped }]
      .sort((a, b) => b.clamped - a.clamped || (a.actorId < b.actorId ? -1 : 1))
      .slice(0, ACTORS_LISTED);
  }
  return most;
}

/** Wilson's interval, which stays sensible for few cases and for shares near 0 or 1. */
function proportion(part: number, whole: number): Proportion {
  if (whole === 0) return { share: null, low: 0, high: 1 };
  const widened = whole + Z_95 ** 2;
  const middle = (part + Z_95 ** 2 / 2) / widened;
  const margin = (Z_95 * Math.sqrt((part * (whole - part)) / whole + Z_95 ** 2 / 4)) / widened;
  return {
    share: part / whole,
    low: part === 0 ? 0 : middle - margin,
    high: part === whole ? 1 : middle + margin,
  };
}
