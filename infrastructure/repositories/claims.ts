import { sql, type SqlBool } from 'kysely';
import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import type { Claimant, ClaimRepository } from '../../domain/ports/repositories';
import type { RowFilter } from '../../domain/upkeep/row-filter';
import type { Span } from '../../domain/upkeep/span';
import type { Session } from '../sql/session';
import type { Statement } from '../sql/sql-builder';
import { CLAIM_COLUMNS } from './log-rows';
import { extentOf, matches, removeSeqs, seqsWhere } from './spans';

const TABLE = 'foldgate_claims';

const insertClaims: Statement = (builder) =>
  builder.insertEach(TABLE, [...CLAIM_COLUMNS, 'profile_id', 'target_id', 'at_ms']);

const selectClaims: Statement = (builder) =>
  builder.selectEach(TABLE, CLAIM_COLUMNS, (namespace, scorerRunId, serveLedgerId) =>
    builder.db
      .selectFrom(TABLE)
      .select('seq')
      .where('namespace', '=', namespace)
      .where('scorer_run_id', '=', scorerRunId)
      .where('serve_ledger_id', '=', serveLedgerId)
      .limit(sql.lit(1)),
  );

const claimValues = ({ namespace, claim }: Claimant) => [
  namespace,
  claim!.scorerRunId,
  claim!.serveLedgerId,
];

export class Claims implements ClaimRepository {
  constructor(private readonly session: Session) {}

  async takenAmong(claimants: readonly Claimant[]): Promise<Set<string>> {
    const rows = await this.session.each(selectClaims, claimants.map(claimValues));
    const taken = claimants.filter((_, index) => rows[index]);
    return new Set(taken.map(({ namespace, claim }) => claim!.identityIn(namespace)));
  }

  add(claimants: readonly FeedbackEvent[]): Promise<void> {
    return this.session.write(
      insertClaims,
      claimants.map((event) => [
        ...claimValues(event),
        ...(event.mode === 'bare'
          ? [event.profileId, event.targetId, event.atMs]
          : [null, null, null]),
      ]),
    );
  }

  async release(claimants: readonly Claimant[]): Promise<number> {
    const rows = await this.session.each(selectClaims, claimants.map(claimValues));
    return this.remove(rows.flatMap((row) => (row ? Number(row[0]) : [])));
  }

  async remove(seqs: readonly number[]): Promise<number> {
    return (await removeSeqs(this.session, TABLE, seqs)).length;
  }

  async matching(filter: RowFilter, span: Span): Promise<number[]> {
    // The bare gate takes no actor.
    if (filter.actorId !== undefined) return [];
    return seqsWhere(
      this.session,
      TABLE,
      sql<SqlBool>`at_ms is not null and ${matches(filter, span)}`,
    );
  }

  async count(): Promise<number> {
    const [row] = await this.session.run(
      this.session.builder.db.selectFrom(TABLE).select(({ fn }) => fn.countAll().as('claims')),
    );
    return Number(row![0]);
  }

  extent(): Promise<Span> {
    return extentOf(this.session, TABLE);
  }
}
