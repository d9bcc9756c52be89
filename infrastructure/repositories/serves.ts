import { sql } from 'kysely';
import type { ServeRepository } from '../../domain/ports/repositories';
import type { Grade } from '../../domain/serves/grading';
import type { LedgerRow, ServeRef, Serving, UngradedServe } from '../../domain/serves/serving';
import type { RowFilter } from '../../domain/upkeep/row-filter';
import type { Span } from '../../domain/upkeep/span';
import type { Session } from '../sql/session';
import type { Statement } from '../sql/sql-builder';
import { optionalText } from './log-rows';
import { extentOf, matches, seqsWhere } from './spans';

const TABLE = 'foldgate_serves';
/** A query is stored once, however many targets were served for it. */
const QUERIES = 'foldgate_queries';
const COLUMNS = [
  'namespace',
  'id',
  'profile_id',
  'target_id',
  'position',
  'actor_id',
  'consumer_kind',
  'at_ms',
] as const;

const insertQueries: Statement = (builder) => builder.insertEach(QUERIES, ['query']);
const insertServes: Statement = (builder) => builder.insertEach(TABLE, [...COLUMNS, 'query_seq']);
const updateGrades: Statement = (builder) => builder.updateEach(TABLE, ['grade']);
const updateProfiles: Statement = (builder) => builder.updateEach(TABLE, ['profile_id', 'grade']);

const lockServes: Statement = (builder) =>
  builder.selectEach(TABLE, ['namespace', 'id'], (namespace, id) =>
    builder.db
      .selectFrom(TABLE)
      .select(['seq', 'profile_id', 'target_id', 'actor_id', 'at_ms'])
      .where('namespace', '=', namespace)
      .where('id', '=', id)
      .limit(sql.lit(1))
      .modifyEnd(builder.engine.batch.forUpdate),
  );

const selectUngraded: Statement = (builder) =>
  builder.db
    .selectFrom(TABLE)
    .select([...COLUMNS, 'query_seq'])
    .where('namespace', '=', builder.parameter(1))
    .where('id', '>', builder.parameter(2))
    .where('grade', 'is', null)
    .orderBy('id')
    .limit(builder.parameter(3));

export class Serves implements ServeRepository {
  constructor(private readonly session: Session) {}

  async add(servings: readonly Serving[]): Promise<void> {
    const queries = servings.flatMap(({ query }) => (query === undefined ? [] : [[query]]));
    const querySeqs = await this.session.each(insertQueries, queries);
    const inputs = servings.flatMap((serving) => {
      const { namespace, profileId = null, actorId = null, consumerKind = null, atMs } = serving;
      const querySeq = serving.query === undefined ? null : querySeqs.shift()![0];
      return serving.serves.map(({ serveLedgerId, targetId, position }) => [
        namespace,
        serveLedgerId,
        profileId,
        targetId,
        position,
        actorId,
        consumerKind,
        atMs,
        querySeq,
      ]);
    });
    await this.session.write(insertServes, inputs);
  }

  async lock(refs: readonly ServeRef[]): Promise<(LedgerRow | undefined)[]> {
    const rows = await this.session.lockEach(
      lockServes,
      refs.map((ref) => [ref.namespace, ref.serveLedgerId]),
    );
    return rows.map(
      (row) =>
        row && {
          seq: Number(row[0]),
          profileId: optionalText(row[1]),
          targetId: row[2] as string,
          actorId: optionalText(row[3]),
          atMs: Number(row[4]),
        },
    );
  }

  async setGrades(gradeBySeq: ReadonlyMap<number, Grade>): Promise<void> {
    await this.session.write(
      updateGrades,
      Array.from(gradeBySeq, ([seq, grade]) => [grade, seq]),
    );
  }

  async attribute(seq: number, profileId: string): Promise<void> {
    await this.session.write(updateProfiles, [[profileId, null, seq]]);
  }

  async ungraded(namespace: string, afterId: string, limit: number): Promise<UngradedServe[]> {
    const rows = await this.session.prepared(selectUngraded, [namespace, afterId, limit]);
    const queries = await this.queriesOf(rows.map((row) => row[8]));
    return rows.map((row) => ({
      serveLedgerId: row[1] as string,
      namespace,
      profileId: row[2] as string | null,
      targetId: row[3] as string,
      position: Number(row[4]),
      actorId: row[5] as string | null,
      consumerKind: row[6] as string | null,
      at: Number(row[7]),
      query: queries.get(row[8]) ?? null,
    }));
  }

  async remove(seqs: readonly number[]): Promise<number> {
    const { builder } = this.session;
    const removed = await this.session.run(
      builder.db.deleteFrom(TABLE).where(builder.isAnyOf('seq', seqs)).returning('query_seq'),
    );
    const stillUsed = builder.db
      .selectFrom(TABLE)
      .select('seq')
      .where('query_seq', '=', sql.ref<number>(`${QUERIES}.seq`));
    await this.session.run(
      builder.db
        .deleteFrom(QUERIES)
        .where(this.isAnyQueryOf(removed.map(([querySeq]) => querySeq)))
        .where((where) => where.not(where.exists(stillUsed))),
    );
    return removed.length;
  }

  matching(filter: RowFilter, span: Span): Promise<number[]> {
    return seqsWhere(this.session, TABLE, matches(filter, span));
  }

  async totals() {
    const [row] = await this.session.run(
      this.session.builder.db
        .selectFrom(TABLE)
        .select(({ fn }) => [fn.countAll().as('serves'), fn.count('grade').as('graded')]),
    );
    return { serves: Number(row![0]), ungraded: Number(row![0]) - Number(row![1]) };
  }

  extent(): Promise<Span> {
    return extentOf(this.session, TABLE);
  }

  private async queriesOf(querySeqs: readonly unknown[]): Promise<Map<unknown, string>> {
    const rows = await this.session.run(
      this.session.builder.db
        .selectFrom(QUERIES)
        .select(['seq', 'query'])
        .where(this.isAnyQueryOf(querySeqs)),
    );
    return new Map(rows as [unknown, string][]);
  }

  private isAnyQueryOf(querySeqs: readonly unknown[]) {
    return this.session.builder.isAnyOf(
      'seq',
      [...new Set(querySeqs)].filter((seq) => seq !== null).map(Number),
    );
  }
}
