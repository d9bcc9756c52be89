import { FoldGateError } from '../fold-gate-error';
import { MAX_PAGED } from '../limits';
import type { ReadAccess } from '../ports/read-access';
import { quoted } from '../quoted';
import type { RequestRef } from '../requests/request';

/** What a page and those before it have shown. */
export interface EarlierPages {
  readonly targetIds: ReadonlySet<string>;
  /** The last position among them. */
  readonly count: number;
  readonly lastRowId: number;
  readonly firstRequestId: string;
}

export async function earlierPages(reads: ReadAccess, last: RequestRef): Promise<EarlierPages> {
  const pages = await reads.read(({ requests }) => requests.pagesUpTo(last, MAX_PAGED));
  const [latest] = pages;
  if (!latest) {
    throw new FoldGateError(
      'NOT_FOUND',
      `after is ${quoted(last.requestId)}, and namespace ${quoted(last.namespace)} has no such request. It may have been pruned or erased, or its show had an error. Start again from the first page.`,
      { ids: [last.requestId], field: 'after' },
    );
  }
  const count = latest.skipped + latest.serves.length + latest.erased;
  if (Math.max(count, pages.length) >= MAX_PAGED) {
    const message = `after is too deep: paging ends at ${MAX_PAGED} results or pages.`;
    throw new FoldGateError('INVALID_INPUT', message, { field: 'after' });
  }
  const targetIds = new Set(pages.flatMap(({ serves }) => serves.map(({ targetId }) => targetId)));
  return { targetIds, count, lastRowId: latest.rowId, firstRequestId: pages.at(-1)!.requestId };
}
