import type { LogRow } from '../gate/feedback-event';
import { isImplicit } from '../gate/signal';
import { distinct } from '../lists';
import { isOneEvent, type RowFilter } from '../ports/row-filter';
import { ERASED_QUESTION } from '../questions/question';
import { loggedEventOf, type LoggedEvent } from '../reading/logged-event';
import { exportedRequestOf, type ExportedRequest } from '../requests/listed-request';
import { requestIdentity } from '../requests/request';
import { rowsOf, type Job } from './job';

export async function* eventPages(job: Job, filter: RowFilter): AsyncGenerator<LoggedEvent[]> {
  const policy = await job.reads.policy();
  for await (const rows of rowsOf(job, 'log', ({ log }, cursor) =>
    log.pageOfRows(filter, cursor),
  )) {
    const wanted = rows.filter((row) => !(filter.signals && row.moved));
    const own = filter.actorId === undefined ? wanted : await withoutAskers(job, wanted);
    yield own.map((row) => loggedEventOf(row, policy));
  }
}

/** A vote on someone else's request has their query, which is not for the voter's export. */
async function withoutAskers({ reads }: Job, rows: LogRow[]): Promise<LogRow[]> {
  const refs = rows.map(({ namespace, requestId = '' }) => ({ namespace, requestId }));
  const voted = refs.filter((_, index) => !isImplicit(rows[index]!.signal));
  // An asker with no id is not noted on the vote.
  const found = await reads.read(({ requests }) => requests.find(distinct(voted, requestIdentity)));
  const anonymous = new Set(
    found.filter(({ actorId }) => actorId === undefined).map(requestIdentity),
  );
  return rows.map((row, index) => {
    if (row.askerId === undefined && !anonymous.has(requestIdentity(refs[index]!))) return row;
    const erased = {
      askerId: undefined,
      requestId: undefined,
      query: undefined,
      sketch: undefined,
    };
    return { ...row, ...erased, question: row.question && ERASED_QUESTION };
  });
}

export async function* requestPages(
  job: Job,
  filter: RowFilter,
): AsyncGenerator<ExportedRequest[]> {
  if (isOneEvent(filter)) return;
  for await (const rows of rowsOf(job, 'requests', ({ requests }, at) => requests.page(filter, at)))
    yield rows.map(exportedRequestOf);
}
