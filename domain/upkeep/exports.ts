import { isOneEvent, type RowFilter } from '../ports/row-filter';
import { loggedEventOf, type LoggedEvent } from '../reading/logged-event';
import type { ExportedRequest } from '../requests/request';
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
  yield* rowsOf(job, 'requests', ({ requests }, cursor) => requests.pageOfWhole(filter, cursor));
}
