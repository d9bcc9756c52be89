import { sql } from 'kysely';
import { holderIdentity } from '../../domain/gate/admission';
import { compositeId, keyIdentity, type Key } from '../../domain/gate/key';
import { MassAccumulator } from '../../domain/gate/mass-accumulator';
import { distinct } from '../../domain/lists';
import type { Holding, HoldingRepository } from '../../domain/ports/feedback-repositories';
import type { Session } from '../sql/session';
import { lookup, query, type Inputs } from '../sql/statements';
import { removal, upsert } from '../sql/writes';
import { KEY_COLUMNS, keyRow } from './key-rows';
import { LOG } from './log-queries';
import { IS_FOLDED, IS_IMPLICIT } from './log-rows';

const TABLE = 'foldgate_holdings';

const selectParts = lookup(
  'foldgate_keys',
  KEY_COLUMNS,
  (keys, compiler, { actor }: Inputs<{ actor: string }>) => {
    const { db, engine } = compiler;
    const ofHolder = sql<boolean>`key_seq = foldgate_keys.seq and actor_id = ${actor}`;
    const isHeld = sql<boolean>`${ofHolder} and ${IS_IMPLICIT} and ${IS_FOLDED}`;
    const sum = db
      .selectFrom(TABLE)
      .select(sql`'=' || mass || ' ' || clock_ms`.as('sum'))
      .where(ofHolder);
    const events = db
      .selectFrom(LOG)
      .select(engine.batch.joined(sql`(weight || ' ' || at_ms)`).as('events'))
      .where(isHeld);
    return keys
      .select(['seq', sql<string>`coalesce(${sum}, ${events})`.as('parts')])
      .where('retired_by', '=', sql.lit(0))
      .where(
        sql<boolean>`case when folded > 0 then ${engine.planner.hasRow(compiler.table(LOG), isHeld)} end`,
      );
  },
  { extra: { actor: 'text' } },
);
const saveSums = upsert(TABLE, ['key_seq', 'actor_id'], ['mass', 'clock_ms']);
const removeOfKeys = removal(TABLE, ['key_seq'], []);

export class Holdings implements HoldingRepository {
  constructor(private readonly session: Session) {}

  async of(holders: readonly (Key & { actorId?: string })[]) {
    const asked = distinct(holders, (holder) => compositeId(keyIdentity(holder), holder.actorId!));
    const inputs = asked.map((holder) => ({ actor: holder.actorId!, ...keyRow(holder) }));
    const holdings = new Map<string, Holding>();
    for (const { input, seq, parts } of await this.session.send(selectParts(inputs))) {
      const holder = { keyId: seq, actorId: inputs[input]!.actor };
      const isSummed = parts.startsWith('=');
      const weights = parts
        .slice(Number(isSummed))
        .split(',')
        .map((part) => new MassAccumulator(...(part.split(' ').map(Number) as [number, number])));
      holdings.set(holderIdentity(holder), { holder, parts: weights, isSummed });
    }
    return holdings;
  }

  async saveSums(sums: Parameters<HoldingRepository['saveSums']>[0]): Promise<void> {
    const rows = sums.map(({ holder, sum }) => ({
      key_seq: holder.keyId,
      actor_id: holder.actorId,
      mass: sum.mass,
      clock_ms: sum.clockMs,
    }));
    await this.session.write(saveSums(rows));
  }

  async forgetSums(keyIds?: readonly number[]): Promise<void> {
    await this.session.write(
      keyIds
        ? removeOfKeys(keyIds.map((keyId) => ({ key_seq: keyId })))
        : query(({ db }) => db.deleteFrom(TABLE)),
    );
  }
}
