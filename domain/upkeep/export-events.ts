import { loggedEventOf, type LoggedEvent } from '../feedback/logged-event';
import { walk, type Job } from './job';
import type { RowFilter } from './row-filter';

/** Small enough that a page of the largest metadata still fits in memory. */
const PAGE_SIZE = 512;

export async function* exportPages(job: Job, filter: RowFilter): AsyncGenerator<LoggedEvent[]> {
  for await (const { after: start, through } of walk(job, 'log')) {
    for (let after = start; after < through;) {
      const span = { after, through };
      const rows = await job.reads.read(({ log }) => log.rowsMatching(filter, span, PAGE_SIZE));
      yield rows.map((row) => loggedEventOf(row, job.policy));
      after = rows[PAGE_SIZE - 1]?.seq ?? through;
    }
  }
}
