import { sql, type SqlBool } from 'kysely';
import type { Cursor } from '../../domain/ports/page';
import type { RequestRepository } from '../../domain/ports/request-repositories';
import type { RowFilter } from '../../domain/ports/row-filter';
import type {
  NewRequest,
  RequestRef,
  ServeRef,
  StoredRequest,
  StoredServe,
} from '../../domain/requests/request';
import { slotOf } from '../../domain/trust/example';
import { reservation } from '../sql/reservation';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { namesOf } from '../sql/tables';
import { insert, removal, update } from '../sql/writes';
import { mapPage, pageOf, WHOLE_ROWS_PER_PAGE, type Span } from './pages';
import {
  byRequest,
  exportedRequestOf,
  hasServe,
  lockRequestsByIds,
  lockRequestsOfServes,
  matchingRequests,
  requestName,
  REQUESTS,
  selectRequestsByIds,
  serveName,
  SERVE_COLUMNS,
  SERVES,
  storedRequestOf,
  storedServeOf,
  wholeRequestOf,
  wholeRequests,
} from './request-rows';

/** Removing a request also removes its serves, so a page holds fewer than a segment. */
const REQUESTS_PER_PAGE = 1000;

const insertRequests = insert(REQUESTS, namesOf(REQUESTS));
const reserveSeqs = reservation(REQUESTS);
const addToUngraded = update(REQUESTS, ['seq', 'ungraded'], 'add');
const addToErased = update(REQUESTS, ['seq', 'erased'], 'add');
const lockRequests = lookup(REQUESTS, ['seq'], (rows) => rows.select('seq'), { lock: 'always' });
const removeEmpty = removal(
  REQUESTS,
  ['seq'],
  ['query_seq'],
  (compiler) => sql`not ${hasServe(compiler)}`,
);
const selectServes = lookup(SERVES, ['request_seq'], (serves) => serves.select(SERVE_COLUMNS));

export class Requests implements RequestRepository {
  constructor(private readonly session: Session) {}

  reserve(count: number): Promise<number[]> {
    return reserveSeqs(this.session, count);
  }

  async add(
    requests: readonly NewRequest[],
    rowIds: readonly number[],
    queryIds: ReadonlyMap<string, number>,
  ): Promise<void> {
    const rows = requests.map((request, index) => ({
      seq: rowIds[index]!,
      namespace: request.namespace,
      id: request.requestId,
      profile_id: request.profileId ?? null,
      actor_id: request.actorId ?? null,
      consumer_kind: request.consumerKind ?? null,
      variant: request.variant ?? null,
      query_seq: request.query === undefined ? null : queryIds.get(request.query)!,
      at_ms: request.atMs,
      ungraded: request.serves.length,
      metadata: request.metadata ?? null,
      erased: 0,
      features: request.features ?? null,
      slot: request.features === undefined ? null : slotOf(request),
    }));
    await this.session.write(insertRequests(rows));
  }

  async find(refs: readonly RequestRef[]) {
    const rows = await this.session.send(selectRequestsByIds(refs.map(requestName)));
    return rows.map(storedRequestOf);
  }

  async lockNamed(requests: readonly RequestRef[], serves: readonly ServeRef[]) {
    const rows = await Promise.all([
      this.session.send(lockRequestsByIds(requests.map(requestName))),
      this.session.send(lockRequestsOfServes(serves.map(serveName))),
    ]);
    return rows.flat().map(storedRequestOf);
  }

  async namespacesOf(requestId: string, limit: number) {
    const rows = await this.session.send(
      query(({ db }) =>
        db.selectFrom(REQUESTS).select('namespace').where('id', '=', requestId).limit(limit),
      ),
    );
    return rows.map(({ namespace }) => namespace);
  }

  async ungraded(namespace: string | undefined, after: StoredRequest | undefined, limit: number) {
    const rows = await this.session.send(
      query((compiler) =>
        wholeRequests(compiler.db.selectFrom(REQUESTS), compiler)
          .where(sql<SqlBool>`ungraded > 0`)
          .where(sql<SqlBool>`(at_ms, seq) > (${after?.atMs ?? 0}, ${after?.rowId ?? 0})`)
          .$if(namespace !== undefined, (all) => all.where('namespace', '=', namespace!))
          .orderBy('at_ms')
          .orderBy('seq')
          .limit(limit),
      ),
    );
    const serves = await this.servesOf(rows);
    return rows.map((row, index) => wholeRequestOf(row, serves[index]!));
  }

  async page(filter: RowFilter, cursor?: Cursor) {
    const limit = REQUESTS_PER_PAGE;
    const read = (span: Span) =>
      query((compiler) =>
        matchingRequests(compiler, filter, span).select('seq').orderBy('seq').limit(limit),
      );
    return mapPage(await pageOf(this.session, REQUESTS, cursor, read, { limit }), ({ seq }) => seq);
  }

  async pageOfWhole(filter: RowFilter, cursor?: Cursor) {
    const limit = WHOLE_ROWS_PER_PAGE;
    const read = (span: Span) =>
      query((compiler) =>
        wholeRequests(matchingRequests(compiler, filter, span), compiler)
          .orderBy('seq')
          .limit(limit),
      );
    const page = await pageOf(this.session, REQUESTS, cursor, read, { limit });
    const serves = await this.servesOf(page.rows);
    return { ...page, rows: page.rows.map((row, index) => exportedRequestOf(row, serves[index]!)) };
  }

  async lock(rowIds: readonly number[]): Promise<void> {
    await this.session.write(lockRequests(bySeq(rowIds)));
  }

  async addUngraded(changeByRowId: ReadonlyMap<number, number>): Promise<void> {
    const rows = Array.from(changeByRowId, ([seq, ungraded]) => ({ seq, ungraded }));
    await this.session.write(addToUngraded(rows));
  }

  async addErased(countByRowId: ReadonlyMap<number, number>): Promise<void> {
    const rows = Array.from(countByRowId, ([seq, erased]) => ({ seq, erased }));
    await this.session.write(addToErased(rows));
  }

  async removeEmpty(rowIds: readonly number[]): Promise<number[]> {
    const removed = await this.session.send(removeEmpty(bySeq(rowIds)));
    return removed.flatMap((row) => row.query_seq ?? []);
  }

  /** For each request, its serves in the order shown. */
  private async servesOf(requests: readonly { seq: number }[]): Promise<StoredServe[][]> {
    const rows = await this.session.send(selectServes(byRequest(requests.map(({ seq }) => seq))));
    const serves = requests.map((): StoredServe[] => []);
    for (const row of rows.sort((a, b) => a.position - b.position))
      serves[row.input]!.push(storedServeOf(row));
    return serves;
  }
}
