import { loggedEventOf, type LoggedEvent } from '../feedback/logged-event';
import { WHOLE_ROWS_PER_PAGE } from '../limits';
import { walk, type Job } from './job';
import type { RowFilter } from './row-filter';

export async function* exportPages(job: Job, filter: RowFilter): AsyncGenerator<LoggedEvent[]> {
  for await (const { after: start, through } of walk(job, 'log')) {
    for (let after = start; after < through;) {
      const span = { after, through };
      const rows = await job.reads.read(({ log }) =>
        log.rowsMatching(filter, span, WHOLE_ROWS_PER_PAGE),
      );
      yield rows.map((row) => loggedEventOf(row, job.policy));
      after = rows[WHOLE_ROWS_PER_PAGE - 1]?.seq ?? through;
    }
  }
}
