import type { RowFilter } from '../ports/row-filter';
import { loggedEventOf, type LoggedEvent } from '../reading/logged-event';
import { rowsOf, type Job } from './job';

export async function* exportPages(job: Job, filter: RowFilter): AsyncGenerator<LoggedEvent[]> {
  for await (const rows of rowsOf(job, 'log', ({ log }, cursor) => log.pageOfRows(filter, cursor)))
    yield rows.map((row) => loggedEventOf(row, job.policy));
}
