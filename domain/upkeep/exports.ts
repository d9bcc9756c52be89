import type { LogRow } from '../gate/feedback-event';
import { isOneEvent, type RowFilter } from '../ports/row-filter';
import { ERASED_QUESTION } from '../questions/question';
import { loggedEventOf, type LoggedEvent } from '../reading/logged-event';
import { exportedRequestOf, type ExportedRequest } from '../requests/listed-request';
import { rowsOf, type Job } from './job';

export async function* eventPages(job: Job, filter: RowFilter): AsyncGenerator<LoggedEvent[]> {
  const policy = await job.reads.policy();
  for await (const rows of rowsOf(job, 'log', ({ log }, cursor) =>
    log.pageOfRows(filter, cursor),
  )) {
    const wanted = rows.filter((row) => !(filter.signals && row.moved));
    const own = filter.actorId === undefined ? wanted : wanted.map(withoutAsker);
    yield own.map((row) => loggedEventOf(row, policy));
  }
}

/** A vote on someone else's request has their query, which is not for the voter's export. */
function withoutAsker(row: LogRow): LogRow {
  if (row.askerId === undefined) return row;
  const erased = { askerId: undefined, requestId: undefined, query: undefined, sketch: undefined };
  return { ...row, ...erased, question: row.question && ERASED_QUESTION };
}

export async function* requestPages(
  job: Job,
  filter: RowFilter,
): AsyncGenerator<ExportedRequest[]> {
  if (isOneEvent(filter)) return;
  for await (const rows of rowsOf(job, 'requests', ({ requests }, at) => requests.page(filter, at)))
    yield rows.map(exportedRequestOf);
}
