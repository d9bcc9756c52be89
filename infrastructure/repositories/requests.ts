import { sql, type SqlBool } from 'kysely';
import { queryIdentity } from '../../domain/gate/feedback-event';
import type { IdRange } from '../../domain/ports/feedback-repositories';
import type { Cursor } from '../../domain/ports/page';
import type { RequestPlace, RequestRepository } from '../../domain/ports/request-repositories';
import type { RowFilter } from '../../domain/ports/row-filter';
import {
  servesOf,
  type NewRequest,
  type RequestRef,
  type ServeRef,
  type StoredRequest,
} from '../../domain/requests/request';
import { reservation } from '../sql/reservation';
import type { Session } from '../sql/session';
import { bySeq, lookup, prepared, query, type Inputs } from '../sql/statements';
import { namesOf } from '../sql/tables';
import { insert, removal, update } from '../sql/writes';
import { mapPage, pageOf, totalsOf, WHOLE_ROWS_PER_PAGE, type Span } from './pages';
import {
  matchingRequests,
  REQUESTS,
  storedRequestOf,
  storedRequests,
  wholeRequestOf,
  wholeRequests,
} from './request-rows';
import { countServes, servesText } from './serves';

const OLD_SERVES = 'foldgate_old_serves';

const reserveSeqs = reservation(REQUESTS);
const insertRequests = insert(REQUESTS, namesOf(REQUESTS));
const updateRequests = update(REQUESTS, ['seq', 'serves', 'ungraded', 'erased', 'features']);
const removeRequests = removal(REQUESTS, ['seq'], ['query_seq']);
const removeOldServes = removal(OLD_SERVES, ['request_seq'], []);
const selectByIds = lookup(REQUESTS, ['namespace', 'id'], wholeRequests);
const lockByIds = lookup(REQUESTS, ['namespace', 'id'], storedRequests, { lock: 'always' });
const lockBySeqs = lookup(REQUESTS, ['seq'], storedRequests, { lock: 'always' });
const selectOfOldServes = lookup(
  REQUESTS,
  [],
  (requests, compiler, serve: Inputs<ServeRef>) => {
    const requestSeq = compiler.db
      .selectFrom(`${OLD_SERVES} as old`)
      .select('request_seq')
      .where('old.namespace', '=', serve.namespace)
      .where('old.id', '=', serve.serveLedgerId);
    return storedRequests(requests, compiler).where('seq', '=', requestSeq);
  },
  { extra: { namespace: 'text', serveLedgerId: 'text' } },
);

const selectPages = prepared((compiler, last: Inputs<RequestRef & { limit: number }>) => {
  const requests = compiler.table(REQUESTS);
  const chain = sql`
    with recursive pages (page, depth) as (
      select seq, 1 from ${requests} where namespace = ${last.namespace} and id = ${last.requestId}
      union all
      select (select after_seq from ${requests} where seq = page), depth + 1
      from pages where page is not null and depth < ${last.limit}
    )
    select page from pages`;
  return storedRequests(compiler.db.selectFrom(REQUESTS), compiler)
    .where(compiler.engine.batch.isAmong('seq', chain))
    .orderBy('seq', 'desc');
});

const byId = (refs: readonly RequestRef[]) =>
  refs.map(({ namespace, requestId }) => ({ namespace, id: requestId }));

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
      query_seq: request.query === undefined ? null : queryIds.get(queryIdentity(request.query))!,
      at_ms: request.atMs,
      metadata: request.metadata ?? null,
      serves: servesText(servesOf(request), request.profileId),
      ungraded: request.targetIds.length,
      erased: 0,
      after_seq: request.afterRowId ?? null,
      skipped: request.skipped,
      base_positions: request.basePositions?.join() ?? null,
      features: request.features ?? null,
      holdout: request.holdout?.share ?? null,
      held_out: request.holdout ? Number(request.holdout.heldOut) : null,
      changed: request.holdout ? Number(request.holdout.changed) : null,
    }));
    await this.session.write(insertRequests(rows));
  }

  async save(requests: readonly StoredRequest[]): Promise<void> {
    const rows = requests.map(({ rowId, profileId, serves, erased, features = null }) => ({
      seq: rowId,
      serves: servesText(serves, profileId),
      ungraded: serves.filter(({ grade }) => grade === undefined).length,
      erased,
      features,
    }));
    await this.session.write(updateRequests(rows));
  }

  async remove(rowIds: readonly number[]): Promise<number[]> {
    const [removed] = await Promise.all([
      this.session.send(removeRequests(bySeq(rowIds))),
      this.session.write(removeOldServes(rowIds.map((seq) => ({ request_seq: seq })))),
    ]);
    return removed.flatMap((row) => row.query_seq ?? []);
  }

  async lock(rowIds: readonly number[]) {
    return (await this.session.send(lockBySeqs(bySeq(rowIds)))).map(storedRequestOf);
  }

  async lockNamed(refs: readonly RequestRef[]) {
    return (await this.session.send(lockByIds(byId(refs)))).map(storedRequestOf);
  }

  async find(refs: readonly RequestRef[]) {
    return (await this.session.send(selectByIds(byId(refs)))).map(wholeRequestOf);
  }

  async inIdRange({ after, before, limit }: Omit<IdRange, 'namespace'>) {
    const rows = await this.session.send(
      query((compiler) =>
        storedRequests(compiler.db.selectFrom(REQUESTS), compiler)
          .where('id', '>', after)
          .where('id', '<', before)
          .orderBy('id')
          .limit(limit),
      ),
    );
    return rows.map(storedRequestOf);
  }

  async pagesUpTo(last: RequestRef, limit: number) {
    return (await this.session.send(selectPages({ ...last, limit }))).map(storedRequestOf);
  }

  async ofOldServes(refs: readonly ServeRef[]) {
    return (await this.session.send(selectOfOldServes(refs))).map(storedRequestOf);
  }

  async namespacesOf(requestId: string, limit: number) {
    const rows = await this.session.send(
      query(({ db }) =>
        db.selectFrom(REQUESTS).select('namespace').where('id', '=', requestId).limit(limit),
      ),
    );
    return rows.map(({ namespace }) => namespace);
  }

  async ungraded(namespace: string | undefined, after: RequestPlace | undefined, limit: number) {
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
    return rows.map(wholeRequestOf);
  }

  async page(filter: RowFilter, cursor?: Cursor) {
    const limit = WHOLE_ROWS_PER_PAGE;
    const read = (span: Span) =>
      query((compiler) =>
        wholeRequests(matchingRequests(compiler, filter, span), compiler)
          .orderBy('seq')
          .limit(limit),
      );
    return mapPage(await pageOf(this.session, REQUESTS, cursor, read, { limit }), wholeRequestOf);
  }

  totals(filter: RowFilter) {
    return totalsOf(this.session, REQUESTS, filter, {
      serves: sql`sum(${countServes(this.session.compiler)})`,
      ungraded: sql`sum(ungraded)`,
    });
  }
}
