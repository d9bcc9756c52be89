import { sql, type Expression, type SelectQueryBuilder, type SqlBool } from 'kysely';
import type { RowFilter } from '../../domain/ports/row-filter';
import type {
  Click,
  ExportedRequest,
  Grade,
  RequestRef,
  ServeRef,
  StoredRequest,
  StoredServe,
  UngradedRequest,
} from '../../domain/requests/request';
import type { Compiler } from '../sql/compiler';
import { lookup, type Inputs, type RowOf } from '../sql/statements';
import { namesOf, type Tables } from '../sql/tables';
import { hasRow, isOfKey, matches, type Span } from './pages';
import { queryText, questionOfRow } from './queries';

export const REQUESTS = 'foldgate_requests';
export const SERVES = 'foldgate_serves';
type Requests = SelectQueryBuilder<Tables, typeof REQUESTS, object>;

const ASKED_COLUMNS = ['seq', 'namespace', 'id', 'profile_id', 'actor_id', 'at_ms'] as const;

const storedRequests = (requests: Requests, compiler: Compiler) =>
  requests
    .select([...ASKED_COLUMNS, 'query_seq', 'erased'])
    .select(questionOfRow(compiler).as('question'));

/** Requests and serves are both named by these two. */
export const NAME_TYPES = { namespace: 'text', id: 'text' } as const;
export type NamedRow = Record<keyof typeof NAME_TYPES, string>;

export const columnOf = (
  compiler: Compiler,
  table: typeof REQUESTS | typeof SERVES,
  column: 'seq' | 'request_seq',
  { namespace, id }: Inputs<NamedRow>,
) =>
  sql<number>`(select named.${sql.id(column)} from ${compiler.table(table)} as named where named.namespace = ${namespace} and named.id = ${id})`;

export const selectRequestsByIds = lookup(REQUESTS, ['namespace', 'id'], storedRequests);
export const lockRequestsByIds = lookup(REQUESTS, ['namespace', 'id'], storedRequests, {
  lock: 'always',
});
export const lockRequestsOfServes = lookup(
  REQUESTS,
  [],
  (requests, compiler, serve: Inputs<NamedRow>) =>
    storedRequests(requests, compiler).where(
      'seq',
      '=',
      columnOf(compiler, SERVES, 'request_seq', serve),
    ),
  { lock: 'always', extra: NAME_TYPES },
);

export function storedRequestOf(row: RowOf<typeof selectRequestsByIds>): StoredRequest {
  return {
    rowId: row.seq,
    namespace: row.namespace,
    requestId: row.id,
    profileId: row.profile_id ?? undefined,
    actorId: row.actor_id ?? undefined,
    atMs: row.at_ms,
    erased: row.erased,
    query: row.question ? { question: row.question, queryId: row.query_seq! } : undefined,
  };
}

/** What a work list shows of a request. */
const listedRequests = (requests: Requests, compiler: Compiler) =>
  requests.select([...ASKED_COLUMNS, 'consumer_kind']).select(queryText(compiler).as('query'));

export const selectListed = lookup(REQUESTS, ['seq'], listedRequests);

type ListedRow = Omit<RowOf<typeof selectListed>, 'input'>;
type WholeRow = ListedRow & Pick<Tables[typeof REQUESTS], 'variant' | 'metadata'>;

export function askedOf(row: ListedRow) {
  return {
    requestId: row.id,
    namespace: row.namespace,
    actorId: row.actor_id,
    query: row.query,
    consumerKind: row.consumer_kind,
    at: row.at_ms,
  };
}

export const wholeRequests = (requests: Requests, compiler: Compiler) =>
  listedRequests(requests, compiler).select(['variant', 'metadata']);

export function wholeRequestOf(row: WholeRow, serves: readonly StoredServe[]): UngradedRequest {
  return {
    ...askedOf(row),
    profileId: row.profile_id ?? serves.find(({ profileId }) => profileId)?.profileId ?? null,
    variant: row.variant,
    targetIds: serves.map(({ targetId }) => targetId),
    ...(row.metadata !== null && { metadata: JSON.parse(row.metadata) as unknown }),
  };
}

export function exportedRequestOf(row: WholeRow, serves: readonly StoredServe[]): ExportedRequest {
  return {
    ...wholeRequestOf(row, serves),
    serves: serves.map(
      ({ serveLedgerId, targetId, position, profileId = null, grade = null, click = null }) => ({
        serveLedgerId,
        targetId,
        position,
        profileId,
        grade,
        click,
      }),
    ),
  };
}

/** Whether the outer request has a serve that meets the condition. */
export const hasServe = (compiler: Compiler, condition: Expression<SqlBool> = sql`true`) =>
  hasRow(compiler.table(SERVES), sql`request_seq = ${sql.ref(`${REQUESTS}.seq`)} and ${condition}`);

/** A serve can get its profile later than its request, and only a serve has a target. */
export function matchingRequests(compiler: Compiler, filter: RowFilter, span: Span): Requests {
  const { profileId, targetId, ...ownColumns } = filter;
  const matchesItself = targetId === undefined ? isOfKey({ profileId }) : sql<SqlBool>`false`;
  return compiler.db
    .selectFrom(REQUESTS)
    .where(matches(ownColumns, span))
    .where((where) => where.or([matchesItself, hasServe(compiler, isOfKey(filter))]));
}

export const requestName = ({ namespace, requestId }: RequestRef) => ({ namespace, id: requestId });
export const serveName = ({ namespace, serveLedgerId }: ServeRef) => ({
  namespace,
  id: serveLedgerId,
});

export const byRequest = (rowIds: readonly number[]) => rowIds.map((seq) => ({ request_seq: seq }));

export const SERVE_COLUMNS = namesOf(SERVES);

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
    click: (row.click ?? undefined) as Click | undefined,
  };
}
