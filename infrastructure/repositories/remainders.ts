import type { SidedMass } from '../../domain/gate/sided-mass';
import type { RemainderRepository } from '../../domain/ports/feedback-repositories';
import type { Session } from '../sql/session';
import { bySeq, lookup } from '../sql/statements';
import { removal, upsert } from '../sql/writes';
import { MASS_COLUMNS, sidedMassOf } from './key-rows';

/** A row has the `seq` of its key. */
const TABLE = 'foldgate_remainders';

const selectRemainders = lookup(TABLE, ['seq'], (rows) => rows.select(['seq', ...MASS_COLUMNS]));
const upsertRemainders = upsert(TABLE, ['seq'], MASS_COLUMNS);
const removeRemainders = removal(TABLE, ['seq'], []);

export class Remainders implements RemainderRepository {
  constructor(private readonly session: Session) {}

  async of(keyIds: readonly number[]): Promise<Map<number, SidedMass>> {
    const rows = await this.session.send(selectRemainders(bySeq(keyIds)));
    return new Map(rows.map((row) => [row.seq, sidedMassOf(row)]));
  }

  async save(remainders: ReadonlyMap<number, SidedMass>): Promise<void> {
    const emptied = [...remainders].filter(([, mass]) => mass.isEmpty).map(([keyId]) => keyId);
    const rows = [...remainders]
      .filter(([, mass]) => !mass.isEmpty)
      .map(([keyId, { positive, negative }]) => ({
        seq: keyId,
        positive_mass: positive.mass,
        positive_clock_ms: positive.clockMs,
        negative_mass: negative.mass,
        negative_clock_ms: negative.clockMs,
      }));
    await Promise.all([
      this.session.write(removeRemainders(bySeq(emptied))),
      this.session.write(upsertRemainders(rows)),
    ]);
  }
}
