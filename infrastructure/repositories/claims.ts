import { sql } from 'kysely';
import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import type { Claimant, ClaimRepository } from '../../domain/ports/feedback-repositories';
import type { Cursor } from '../../domain/ports/page';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { namesWithoutSeq } from '../sql/tables';
import { insert, removal } from '../sql/writes';
import { CLAIM_COLUMNS } from './log-rows';
import { mapPage, matches, pageOf, totalsOf, type Span } from './pages';

const TABLE = 'foldgate_claims';

const selectClaims = lookup(TABLE, CLAIM_COLUMNS, (claims) => claims.select('seq'));
const insertClaims = insert(TABLE, namesWithoutSeq(TABLE));
const releaseClaims = removal(TABLE, CLAIM_COLUMNS, ['seq']);
const removeClaims = removal(TABLE, ['seq'], ['seq']);

const claimRow = ({ namespace, claim }: Claimant) => ({
  namespace,
  scorer_run_id: claim!.scorerRunId,
  serve_ledger_id: claim!.serveLedgerId,
});

export class Claims implements ClaimRepository {
  constructor(private readonly session: Session) {}

  async takenAmong(claimants: readonly Claimant[]): Promise<Set<string>> {
    const rows = await this.session.send(selectClaims(claimants.map(claimRow)));
    const taken = rows.map(({ input }) => claimants[input]!);
    return new Set(taken.map(({ namespace, claim }) => claim!.identityIn(namespace)));
  }

  async add(claimants: readonly FeedbackEvent[]): Promise<void> {
    const rows = claimants.map((event) => {
      const isBare = event.mode === 'bare';
      return Object.assign(claimRow(event), {
        profile_id: isBare ? event.profileId : null,
        target_id: isBare ? event.targetId : null,
        at_ms: isBare ? event.atMs : null,
      });
    });
    await this.session.write(insertClaims(rows));
  }

  async release(claimants: readonly Claimant[]): Promise<number> {
    return (await this.session.send(releaseClaims(claimants.map(claimRow)))).length;
  }

  async remove(rowIds: readonly number[]): Promise<number> {
    return (await this.session.send(removeClaims(bySeq(rowIds)))).length;
  }

  async page(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) =>
        compiler.db
          .selectFrom(TABLE)
          .select('seq')
          .where('at_ms', 'is not', null)
          .where(matches(compiler, filter, span)),
      );
    return mapPage(await pageOf(this.session, TABLE, cursor, read), ({ seq }) => seq);
  }

  async count(filter: RowFilter): Promise<number> {
    return (await totalsOf(this.session, TABLE, filter, { claims: sql`count(*)` })).claims;
  }
}
