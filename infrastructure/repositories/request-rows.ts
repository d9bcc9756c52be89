import { sql, type SelectQueryBuilder } from 'kysely';
import { questionOf } from '../../domain/question';
import type { Grade, StoredRequest, StoredServe } from '../../domain/requests/request';
import type { Compiler } from '../sql/compiler';
import { lookup, type RowOf } from '../sql/statements';
import type { Tables } from '../sql/tables';
import { queryOfRow, queryText } from './queries';

export const REQUESTS = 'foldgate_requests';
export const SERVES = 'foldgate_serves';
type Requests = SelectQueryBuilder<Tables, typeof REQUESTS, object>;

const ASKED_COLUMNS = ['seq', 'namespace', 'id', 'profile_id', 'actor_id', 'at_ms'] as const;

/** The text of a query is read only where no question is stored, as for those of format 1. */
const storedRequests = (requests: Requests, compiler: Compiler) =>
  requests.select([...ASKED_COLUMNS, 'query_seq']).select([
    queryOfRow(compiler)
      .select(sql<string | null>`words || ' ' || fingerprint`.as('question'))
      .as('question'),
    queryText(compiler).where('asked.words', 'is', null).as('query'),
  ]);

export const selectRequestsByIds = lookup(REQUESTS, ['namespace', 'id'], storedRequests);
export const selectRequestsBySeqs = lookup(REQUESTS, ['seq'], storedRequests);

export function storedRequestOf(row: RowOf<typeof selectRequestsByIds>): StoredRequest {
  const [words, fingerprint] = row.question?.split(' ') ?? [];
  const question =
    words && fingerprint ? { words, fingerprint } : questionOf(row.query ?? undefined);
  return {
    rowId: row.seq,
    namespace: row.namespace,
    requestId: row.id,
    profileId: row.profile_id ?? undefined,
    actorId: row.actor_id ?? undefined,
    atMs: row.at_ms,
    query: question && { ...question, queryId: row.query_seq! },
  };
}

/** What a work list shows of a request. */
export const listedRequests = (requests: Requests, compiler: Compiler) =>
  requests.select([...ASKED_COLUMNS, 'consumer_kind']).select(queryText(compiler).as('query'));

export const selectListed = lookup(REQUESTS, ['seq'], listedRequests);

export function askedOf(row: Omit<RowOf<typeof selectListed>, 'input'>) {
  return {
    requestId: row.id,
    namespace: row.namespace,
    actorId: row.actor_id,
    query: row.query,
    consumerKind: row.consumer_kind,
    at: row.at_ms,
  };
}

export const SERVE_COLUMNS = [
  'seq',
  'namespace',
  'id',
  'request_seq',
  'profile_id',
  'target_id',
  'position',
  'grade',
  'click',
] as const;

export function storedServeOf(row: Tables[typeof SERVES]): StoredServe {
  return {
    rowId: row.seq,
    namespace: row.namespace,
    serveLedgerId: row.id,
    requestRowId: row.request_seq,
    profileId: row.profile_id ?? undefined,
    targetId: row.target_id,
    position: row.position,
    grade: (row.grade ?? undefined) as Grade | undefined,
    click: (row.click ?? undefined) as StoredServe['click'],
  };
}
