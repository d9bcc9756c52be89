import type { EventQuery } from '../gate/feedback-event';
import type {
  NewRequest,
  RequestRef,
  ServeRef,
  StoredRequest,
  WholeRequest,
} from '../requests/request';
import type { IdRange } from './feedback-repositories';
import type { Cursor, Page } from './page';
import type { RowFilter } from './row-filter';

/** A place in the order of the work lists: by time, and then by arrival. */
export type RequestPlace = Pick<StoredRequest, 'atMs' | 'rowId'>;

/** Lookups give their requests in any order, and leave out the unknown ones. */
export interface RequestReader {
  find(refs: readonly RequestRef[]): Promise<WholeRequest[]>;
  /** Of all namespaces, in the order of their ids. */
  inIdRange(range: Omit<IdRange, 'namespace'>): Promise<StoredRequest[]>;
  /** The request, and then up to `limit` in all of the pages before it, the latest first. */
  pagesUpTo(last: RequestRef, limit: number): Promise<StoredRequest[]>;
  /** The requests of serves that have an `oldId`. */
  ofOldServes(refs: readonly ServeRef[]): Promise<StoredRequest[]>;
  /** The namespaces that have a request of this id, up to `limit`. */
  namespacesOf(requestId: string, limit: number): Promise<string[]>;
  /** The next requests that have an ungraded serve. With no namespace, those of all. */
  ungraded(
    namespace: string | undefined,
    after: RequestPlace | undefined,
    limit: number,
  ): Promise<WholeRequest[]>;
  /** The requests that have a matching serve, or that match themselves. */
  page(filter: RowFilter, cursor?: Cursor): Promise<Page<WholeRequest>>;
  totals(filter: RowFilter): Promise<{ serves: number; ungraded: number }>;
}

export interface RequestRepository extends RequestReader {
  /** At least `count` rising row ids that no request has ever had. */
  reserve(count: number): Promise<number[]>;
  /** `queryIds` has the id under which each query is stored, by `queryIdentity`. */
  add(
    requests: readonly NewRequest[],
    rowIds: readonly number[],
    queryIds: ReadonlyMap<string, number>,
  ): Promise<void>;
  /** Both shut other writers out of the requests until the unit ends. */
  lock(rowIds: readonly number[]): Promise<StoredRequest[]>;
  lockNamed(refs: readonly RequestRef[]): Promise<StoredRequest[]>;
  /** Stores the serves, the count of erased ones and the features. The rest never changes. */
  save(requests: readonly StoredRequest[]): Promise<void>;
  /** Gives the ids of their queries. */
  remove(rowIds: readonly number[]): Promise<number[]>;
}

/** A query's text is stored once for a request and all the events that react to it. */
export interface QueryRepository {
  reserve(count: number): Promise<number[]>;
  /** Stores the queries under ids from `reserved`, and gives each id by `queryIdentity`. */
  add(queries: readonly EventQuery[], reserved: readonly number[]): Promise<Map<string, number>>;
  /** Removes each of these queries, unless a request or an event still uses it. */
  release(queryIds: readonly number[]): Promise<void>;
}
