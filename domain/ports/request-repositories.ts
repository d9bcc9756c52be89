import type { Question } from '../questions/question';
import type {
  ExportedRequest,
  NewRequest,
  RequestRef,
  ServeRef,
  StoredRequest,
  StoredServe,
  UngradedRequest,
  UngradedServe,
} from '../requests/request';
import type { Cursor, Page } from './page';
import type { RowFilter } from './row-filter';

export interface RequestReader {
  /** In any order, and without the unknown ones. So are the other lookups in this file. */
  find(refs: readonly RequestRef[]): Promise<StoredRequest[]>;
  /** The namespaces that have a request of this id, up to `limit`. */
  namespacesOf(requestId: string, limit: number): Promise<string[]>;
  /** By time, then by arrival. With no namespace, those of all. */
  ungraded(
    namespace: string | undefined,
    after: StoredRequest | undefined,
    limit: number,
  ): Promise<UngradedRequest[]>;
  /** The row ids of the requests that have a matching serve, or that match and have no serve. */
  page(filter: RowFilter, cursor?: Cursor): Promise<Page<number>>;
  /** The same requests, whole. */
  pageOfWhole(filter: RowFilter, cursor?: Cursor): Promise<Page<ExportedRequest>>;
}

export interface RequestRepository extends RequestReader {
  /** At least `count` rising row ids that no request has ever had. */
  reserve(count: number): Promise<number[]>;
  /** `queryIds` has the id under which each query is stored, by its text. */
  add(
    requests: readonly NewRequest[],
    rowIds: readonly number[],
    queryIds: ReadonlyMap<string, number>,
  ): Promise<void>;
  /** A request's lock also covers its serves. */
  lock(rowIds: readonly number[]): Promise<void>;
  /** Locks and gives these requests, and those of these serves. */
  lockNamed(requests: readonly RequestRef[], serves: readonly ServeRef[]): Promise<StoredRequest[]>;
  /** Moves each request's count of ungraded serves. */
  addUngraded(changeByRowId: ReadonlyMap<number, number>): Promise<void>;
  addErased(countByRowId: ReadonlyMap<number, number>): Promise<void>;
  /** Removes those that have no serve left, and gives the ids of their queries. */
  removeEmpty(rowIds: readonly number[]): Promise<number[]>;
}

export interface ServeReader {
  ungraded(namespace: string, afterId: string, limit: number): Promise<UngradedServe[]>;
  /** Those serves of the requests that are of the filter's profile and target. */
  matching(requestRowIds: readonly number[], filter: RowFilter): Promise<number[]>;
  totals(filter: RowFilter): Promise<{ serves: number; ungraded: number }>;
}

export interface ServeRepository extends ServeReader {
  add(requests: readonly NewRequest[], requestRowIds: readonly number[]): Promise<void>;
  /** All serves of these requests, and these single ones. */
  find(requests: readonly RequestRef[], serves: readonly ServeRef[]): Promise<StoredServe[]>;
  save(serves: readonly StoredServe[]): Promise<void>;
  /** Gives those that were still there. */
  remove(rowIds: readonly number[]): Promise<StoredServe[]>;
}

/** A query's text is stored once for a request and all the events that react to it. */
export interface QueryRepository {
  reserve(count: number): Promise<number[]>;
  /** Gives the id of each, by its text. It takes them from those `reserved`. */
  add(
    questionByText: ReadonlyMap<string, Question>,
    reserved: readonly number[],
  ): Promise<Map<string, number>>;
  /** Removes those of them that no request and no event uses. */
  release(queryIds: readonly number[]): Promise<void>;
}
