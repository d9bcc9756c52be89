import { isOneEvent, type RowFilter } from '../ports/row-filter';
import { loggedEventOf, type LoggedEvent } from '../reading/logged-event';
import { exportedRequestOf, type ExportedRequest } from '../requests/listed-request';
import { rowsOf, type Job } from './job';

export async function* eventPages(job: Job, filter: RowFilter): AsyncGenerator<LoggedEvent[]> {
  const policy = await job.reads.policy();
  for await (const rows of rowsOf(job, 'log', ({ log }, cursor) => log.pageOfRows(filter, cursor)))
    yield rows
      .filter((row) => !(filter.signals && row.moved))
      .map((row) => loggedEventOf(row, policy));
}

export async function* requestPages(
  job: Job,
  filter: RowFilter,
): AsyncGenerator<ExportedRequest[]> {
  if (isOneEvent(filter)) return;
  for await (const rows of rowsOf(job, 'requests', ({ requests }, at) => requests.page(filter, at)))
    yield rows.map(exportedRequestOf);
}
