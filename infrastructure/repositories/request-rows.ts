import { sql, type SelectQueryBuilder, type SqlBool } from 'kysely';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Holdout } from '../../domain/requests/holdout';
import type { StoredRequest, WholeRequest } from '../../domain/requests/request';
import type { Compiler } from '../sql/compiler';
import type { Tables } from '../sql/tables';
import { matches, type Span } from './pages';
import { queryColumns, questionOfRow } from './queries';
import { countServes, isServeOf, servesIn } from './serves';

export const REQUESTS = 'foldgate_requests';

type Requests = SelectQueryBuilder<Tables, typeof REQUESTS, object>;
type SelectedBy<Select extends (...args: never[]) => { execute(): Promise<unknown[]> }> = Awaited<
  ReturnType<ReturnType<Select>['execute']>
>[number];

export const storedRequests = (requests: Requests, compiler: Compiler) =>
  requests
    .select(['seq', 'namespace', 'id', 'profile_id', 'actor_id', 'at_ms', 'query_seq'])
    .select([
      'serves',
      'base_positions',
      'skipped',
      'erased',
      'features',
      questionOfRow(compiler).as('question'),
    ]);

export function storedRequestOf(row: SelectedBy<typeof storedRequests>): StoredRequest {
  return {
    rowId: row.seq,
    namespace: row.namespace,
    requestId: row.id,
    profileId: row.profile_id ?? undefined,
    actorId: row.actor_id ?? undefined,
    atMs: row.at_ms,
    serves: servesIn(row),
    skipped: row.skipped,
    erased: row.erased,
    features: row.features ?? undefined,
    query: row.question ? { question: row.question, queryId: row.query_seq! } : undefined,
  };
}

export const HOLDOUT_COLUMNS = ['holdout', 'held_out', 'changed'] as const;

export function holdoutIn(
  row: Pick<Tables[typeof REQUESTS], (typeof HOLDOUT_COLUMNS)[number]>,
): Holdout | undefined {
  if (row.holdout === null) return undefined;
  return { share: row.holdout, heldOut: row.held_out === 1, changed: row.changed === 1 };
}

export const wholeRequests = (requests: Requests, compiler: Compiler) =>
  storedRequests(requests, compiler)
    .select(['consumer_kind', 'variant', 'metadata', ...HOLDOUT_COLUMNS])
    .select(queryColumns(compiler));

export function wholeRequestOf(row: SelectedBy<typeof wholeRequests>): WholeRequest {
  const { query: queryText, sketch, consumer_kind: consumerKind, variant, metadata } = row;
  return Object.assign(storedRequestOf(row), {
    queryText,
    sketch,
    consumerKind,
    variant,
    metadata,
    holdout: holdoutIn(row),
  });
}

/** A serve can get its profile later than its request, and only a serve has a target. */
export function matchingRequests(compiler: Compiler, filter: RowFilter, span: Span): Requests {
  const { profileId, targetId, ...ownColumns } = filter;
  const isOfProfile = profileId === undefined ? sql`true` : sql`profile_id = ${profileId}`;
  const matchesItself = targetId === undefined ? isOfProfile : sql`false`;
  return compiler.db
    .selectFrom(REQUESTS)
    .where(matches(compiler, ownColumns, span))
    .where(sql<SqlBool>`(${matchesItself} or ${countServes(compiler, isServeOf(filter))} > 0)`);
}
