import type { KeyedEntry } from '../gate/feedback-event';
import { compositeId } from '../gate/key';
import { IMPLICIT_SIGNALS } from '../gate/signal';
import { MAX_CLOCK_SKEW_MS } from '../limits';
import { grouped } from '../lists';
import { isOneEvent, type RowFilter } from '../ports/row-filter';
import { rowsOf, type Job } from './job';
import {
  matchingServes,
  removeAskers,
  removeEntries,
  removeReaction,
  removeServes,
  removeUnloggedMass,
  type Removal,
} from './removal-units';

const REQUESTS_PER_UNIT = 200;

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
  const latestMs = job.clock.now() + MAX_CLOCK_SKEW_MS;
  if (!dryRun) await job.access.atomicUnit((unit) => unit.settings.retainFrom(beforeMs, latestMs));
  return removeRows(job, { beforeMs, signals: IMPLICIT_SIGNALS }, 'prune', dryRun);
}

export async function erase(job: Job, filter: RowFilter, dryRun: boolean): Promise<EraseCounts> {
  await job.reads.read(({ settings }) => settings.assertAllVisible());
  if (isOneEvent(filter)) return { ...(await eraseEvent(job, filter, dryRun)), keys: 0 };
  if (filter.actorId !== undefined) return { ...(await eraseActor(job, filter, dryRun)), keys: 0 };

  const { access } = job;
  const wholeKeys = () => rowsOf(job, 'keys', ({ keys }, cursor) => keys.page(filter, cursor));
  let keys = 0;
  for await (const found of wholeKeys()) keys += found.length;
  const counts = await removeRows(job, filter, 'erase', dryRun);
  if (!dryRun) {
    // This comes last, so that it also removes weight that a prune has moved to the remainder meanwhile.
    for await (const found of wholeKeys())
      await access.atomicUnit((unit) => removeUnloggedMass(unit, found));
    await access.atomicUnit((unit) =>
      Promise.all([unit.moves.erase(filter), unit.pins.take(filter)]),
    );
  }
  return { ...counts, keys };
}

/** The copies and the mark on its serve go first, because only the event leads to them. */
async function eraseEvent(job: Job, filter: RowFilter, dryRun: boolean): Promise<PruneCounts> {
  let copies = 0;
  for await (const found of rowsOf(job, 'log', ({ log }, at) => log.page(filter, at)))
    for (const entry of found) {
      copies += (await removeLogRows(job, { originId: entry.eventId }, 'eraseOne', dryRun)).events;
      if (!dryRun) await job.access.atomicUnit((unit) => removeReaction(unit, entry));
    }
  const counts = await removeLogRows(job, filter, 'eraseOne', dryRun);
  return { ...counts, serves: 0, events: counts.events + copies };
}

async function eraseActor(job: Job, filter: RowFilter, dryRun: boolean): Promise<PruneCounts> {
  const counts = await removeRows(job, filter, 'erase', dryRun);
  if (dryRun) return counts;
  // A move beside this may have copied a row before it was removed.
  counts.events += (await removeLogRows(job, filter, 'erase', false)).events;

  const { actorId, ...place } = filter;
  const asked = { ...place, askerId: actorId };
  // A move may also have copied these votes, so this repeats until it finds none.
  for (let requests; (requests = await votesByRequest(job, asked)).length > 0;) {
    while (requests.length > 0) {
      const some = requests.splice(-REQUESTS_PER_UNIT);
      await job.access.atomicUnit((unit) => removeAskers(unit, some));
    }
  }
  return counts;
}

async function votesByRequest(job: Job, filter: RowFilter): Promise<KeyedEntry[][]> {
  const votes: KeyedEntry[] = [];
  for await (const found of rowsOf(job, 'queries', ({ log }, at) => log.page(filter, at)))
    votes.push(...found);
  return [...grouped(votes, (vote) => compositeId(vote.namespace, vote.requestId ?? '')).values()];
}

/** Rows are found without a lock and removed in short units, each of which leaves the state exact. */
async function removeRows(
  job: Job,
  filter: RowFilter,
  removal: Removal,
  dryRun: boolean,
): Promise<PruneCounts> {
  const { access } = job;
  const counts = { events: 0, serves: 0, claims: 0 };

  // Requests go first. Otherwise a `used` could add events after the log was cleaned.
  for await (const found of rowsOf(job, 'serves', ({ requests }, at) =>
    requests.page(filter, at),
  )) {
    const ids = found.map(({ rowId }) => rowId);
    counts.serves += dryRun
      ? found.flatMap((request) => matchingServes(request, filter)).length
      : await access.atomicUnit((unit) => removeServes(unit, ids, filter));
  }

  // These are the claims of `applyFoldGate`, which takes no actor.
  if (filter.actorId === undefined) {
    for await (const ids of rowsOf(job, 'claims', ({ claims }, at) => claims.page(filter, at)))
      counts.claims += dryRun
        ? ids.length
        : await access.atomicUnit((unit) => unit.claims.remove(ids));
  }

  const { events, claims } = await removeLogRows(job, filter, removal, dryRun);
  return { ...counts, events, claims: counts.claims + claims };
}

async function removeLogRows(job: Job, filter: RowFilter, removal: Removal, dryRun: boolean) {
  const counts = { events: 0, claims: 0 };
  for await (const found of rowsOf(job, 'log', ({ log }, at) => log.page(filter, at))) {
    const removed = dryRun
      ? { events: found.length, claims: found.filter((entry) => entry.claim).length }
      : await job.access.atomicUnit((unit) => removeEntries(unit, found, removal));
    counts.events += removed.events;
    counts.claims += removed.claims;
  }
  return counts;
}
