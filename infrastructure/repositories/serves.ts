import { sql } from 'kysely';
import type { ServeRepository } from '../../domain/ports/request-repositories';
import type { RowFilter } from '../../domain/ports/row-filter';
import type {
  NewRequest,
  RequestRef,
  ServeRef,
  StoredServe,
  UngradedServe,
} from '../../domain/requests/request';
import type { Session } from '../sql/session';
import { bySeq, lookup, prepared, type Inputs } from '../sql/statements';
import { namesWithoutSeq } from '../sql/tables';
import { insert, removal, update } from '../sql/writes';
import { totalsOf } from './pages';
import {
  askedOf,
  byRequest,
  columnOf,
  NAME_TYPES,
  requestName,
  REQUESTS,
  selectListed,
  serveName,
  SERVE_COLUMNS,
  SERVES,
  storedServeOf,
  type NamedRow,
} from './request-rows';

const selectByIds = lookup(SERVES, ['namespace', 'id'], (serves) => serves.select(SERVE_COLUMNS));
const selectOfRequests = lookup(
  SERVES,
  [],
  (serves, compiler, request: Inputs<NamedRow>) =>
    serves
      .select(SERVE_COLUMNS)
      .where('request_seq', '=', columnOf(compiler, REQUESTS, 'seq', request)),
  { extra: NAME_TYPES },
);
const selectKeys = lookup(SERVES, ['request_seq'], (serves) =>
  serves.select(['seq', 'profile_id', 'target_id']),
);
const insertServes = insert(SERVES, namesWithoutSeq(SERVES));
const updateServes = update(SERVES, ['seq', 'profile_id', 'grade', 'click']);
const removeServes = removal(SERVES, ['seq'], SERVE_COLUMNS);

const selectUngraded = prepared(
  ({ db }, input: Inputs<{ namespace: string; afterId: string; limit: number }>) =>
    db
      .selectFrom(SERVES)
      .select(['id', 'request_seq', 'profile_id', 'target_id', 'position'])
      .where('namespace', '=', input.namespace)
      .where('id', '>', input.afterId)
      .where('grade', 'is', null)
      .orderBy('id')
      .limit(input.limit),
);

export class Serves implements ServeRepository {
  constructor(private readonly session: Session) {}

  async add(requests: readonly NewRequest[], requestRowIds: readonly number[]): Promise<void> {
    const rows = requests.flatMap(({ namespace, profileId, serves }, index) =>
      serves.map(({ serveLedgerId, targetId, position }) => ({
        namespace,
        id: serveLedgerId,
        request_seq: requestRowIds[index]!,
        profile_id: profileId ?? null,
        target_id: targetId,
        position,
        grade: null,
        click: null,
      })),
    );
    await this.session.write(insertServes(rows));
  }

  async find(requests: readonly RequestRef[], serves: readonly ServeRef[]) {
    const rows = await Promise.all([
      this.session.send(selectOfRequests(requests.map(requestName))),
      this.session.send(selectByIds(serves.map(serveName))),
    ]);
    return rows.flat().map(storedServeOf);
  }

  async save(serves: readonly StoredServe[]): Promise<void> {
    const rows = serves.map(({ rowId, profileId, grade, click }) => ({
      seq: rowId,
      profile_id: profileId ?? null,
      grade: grade ?? null,
      click: click ?? null,
    }));
    await this.session.write(updateServes(rows));
  }

  async ungraded(namespace: string, afterId: string, limit: number): Promise<UngradedServe[]> {
    const rows = await this.session.send(selectUngraded({ namespace, afterId, limit }));
    const requests = await this.session.send(
      selectListed(bySeq([...new Set(rows.map((row) => row.request_seq))])),
    );
    const asked = new Map(requests.map((request) => [request.seq, askedOf(request)]));
    return rows.map((row) => ({
      serveLedgerId: row.id,
      profileId: row.profile_id,
      targetId: row.target_id,
      position: row.position,
      ...asked.get(row.request_seq)!,
    }));
  }

  async matching(requestRowIds: readonly number[], { profileId, targetId }: RowFilter) {
    return (await this.session.send(selectKeys(byRequest(requestRowIds))))
      .filter((row) => row.profile_id === (profileId ?? row.profile_id))
      .filter((row) => row.target_id === (targetId ?? row.target_id))
      .map(({ seq }) => seq);
  }

  async remove(rowIds: readonly number[]): Promise<StoredServe[]> {
    return (await this.session.send(removeServes(bySeq(rowIds)))).map(storedServeOf);
  }

  totals(filter: RowFilter) {
    return totalsOf(this.session, SERVES, filter, {
      serves: sql`count(*)`,
      ungraded: sql`count(*) - count(grade)`,
    });
  }
}
