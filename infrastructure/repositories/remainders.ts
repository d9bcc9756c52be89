import { hasNoMass, type SidedMass } from '../../domain/gate/key-state';
import type { RemainderRepository } from '../../domain/ports/repositories';
import type { Session } from '../sql/session';
import type { Statement } from '../sql/sql-builder';
import { MASS_COLUMNS, massAt, massValues } from './key-rows';
import { removeSeqs } from './spans';

const TABLE = 'foldgate_remainders';
/** `seq` is the key's. */
const COLUMNS = ['seq', ...MASS_COLUMNS] as const;

const insertRemainders: Statement = (builder) => builder.insertEach(TABLE, COLUMNS);

export class Remainders implements RemainderRepository {
  constructor(private readonly session: Session) {}

  async of(keyIds: readonly number[]): Promise<Map<number, SidedMass>> {
    const { builder } = this.session;
    const rows = await this.session.run(
      builder.db.selectFrom(TABLE).select(COLUMNS).where(builder.isAnyOf('seq', keyIds)),
    );
    return new Map(rows.map((row) => [Number(row[0]), massAt(row, 1)]));
  }

  async save(remainders: ReadonlyMap<number, SidedMass>): Promise<void> {
    await removeSeqs(this.session, TABLE, [...remainders.keys()]);
    const kept = [...remainders].filter(([, mass]) => !hasNoMass(mass));
    await this.session.write(
      insertRemainders,
      kept.map(([keyId, mass]) => [keyId, ...massValues(mass)]),
    );
  }
}
