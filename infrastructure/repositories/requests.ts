import { sql, type SqlBool } from 'kysely';
import type { Cursor } from '../../domain/ports/page';
import type { RequestRepository } from '../../domain/ports/request-repositories';
import type { RowFilter } from '../../domain/ports/row-filter';
import type {
  NewRequest,
  RequestRef,
  StoredRequest,
  UngradedRequest,
} from '../../domain/requests/request';
import type { Compiler } from '../sql/compiler';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { insertNumbered, removal, update } from '../sql/writes';
import { isOfKey, mapPage, matches, pageOf, type Span } from './pages';
import {
  askedOf,
  listedRequests,
  REQUESTS,
  selectRequestsByIds,
  selectRequestsBySeqs,
  SERVES,
  storedRequestOf,
} from './request-rows';

/** Removing a request also removes its serves, so a page holds fewer than a segment. */
const REQUESTS_PER_PAGE = 1000;

const hasServe = ({ db }: Compiler, filter: RowFilter = {}) =>
  sql<SqlBool>`exists ${db
    .selectFrom(SERVES)
    .select('position')
    .where('request_seq', '=', sql.ref<number>(`${REQUESTS}.seq`))
    .where(isOfKey(filter))}`;

const lockRequests = lookup(REQUESTS, ['seq'], (rows) => rows.select('seq'), { lock: true });
const removeEmpty = removal(
  REQUESTS,
  ['seq'],
  ['query_seq'],
  (compiler) => sql`not ${hasServe(compiler)}`,
);
const selectTargets = lookup(SERVES, ['request_seq'], (serves) =>
  serves.select(['profile_id', 'target_id', 'position']),
);

export class Requests implements RequestRepository {
  constructor(private readonly session: Session) {}

  async add(requests: readonly NewRequest[], queryIds: ReadonlyMap<string, number>) {
    const rows = requests.map((request) => ({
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
    }));
    return (await this.session.send(insertNumbered(REQUESTS, rows))).map(({ seq }) => seq);
  }

  async find(refs: readonly RequestRef[]) {
    const inputs = refs.map(({ namespace, requestId }) => ({ namespace, id: requestId }));
    return (await this.session.send(selectRequestsByIds(inputs))).map(storedRequestOf);
  }

  async get(rowIds: readonly number[]) {
    return (await this.session.send(selectRequestsBySeqs(bySeq(rowIds)))).map(storedRequestOf);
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
        listedRequests(compiler.db.selectFrom(REQUESTS), compiler)
          .select(['variant', 'metadata'])
          .where(sql<SqlBool>`ungraded > 0`)
          .where(sql<SqlBool>`(at_ms, seq) > (${after?.atMs ?? 0}, ${after?.rowId ?? 0})`)
          .$if(namespace !== undefined, (all) => all.where('namespace', '=', namespace!))
          .orderBy('at_ms')
          .orderBy('seq')
          .limit(limit),
      ),
    );
    const requests = rows.map((row) => ({
      ...askedOf(row),
      profileId: row.profile_id,
      variant: row.variant,
      targetIds: [] as string[],
      ...(row.metadata !== null && { metadata: JSON.parse(row.metadata) as unknown }),
    }));
    const serves = await this.session.send(
      selectTargets(rows.map(({ seq }) => ({ request_seq: seq }))),
    );
    for (const serve of serves.sort((a, b) => a.position - b.position)) {
      const request = requests[serve.input]!;
      request.targetIds.push(serve.target_id);
      request.profileId ??= serve.profile_id;
    }
    return requests satisfies UngradedRequest[];
  }

  async page(filter: RowFilter, cursor?: Cursor) {
    const { profileId, targetId, ...ownColumns } = filter;
    const limit = REQUESTS_PER_PAGE;
    const read = (span: Span) =>
      query((compiler) => {
        const matchesItself = targetId === undefined ? isOfKey({ profileId }) : sql<SqlBool>`false`;
        return compiler.db
          .selectFrom(REQUESTS)
          .select('seq')
          .where(matches(ownColumns, span))
          .where((where) => where.or([matchesItself, hasServe(compiler, filter)]))
          .orderBy('seq')
          .limit(limit);
      });
    return mapPage(await pageOf(this.session, REQUESTS, cursor, read, { limit }), ({ seq }) => seq);
  }

  async lock(rowIds: readonly number[]): Promise<void> {
    await this.session.send(lockRequests(bySeq(rowIds)));
  }

  async addUngraded(changeByRowId: ReadonlyMap<number, number>): Promise<void> {
    const rows = Array.from(changeByRowId, ([seq, ungraded]) => ({ seq, ungraded }));
    await this.session.send(update(REQUESTS, rows, 'add'));
  }

  async removeEmpty(rowIds: readonly number[]): Promise<number[]> {
    const removed = await this.session.send(removeEmpty(bySeq(rowIds)));
    return removed.flatMap((row) => row.query_seq ?? []);
  }
}
