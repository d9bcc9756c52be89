import { hasNoMass, type SidedMass } from '../../domain/gate/key-state';
import type { RemainderRepository } from '../../domain/ports/repositories';
import type { Session } from '../sql/session';
import type { Statement } from '../sql/sql-builder';
import { MASS_COLUMNS, massAt, massValues } from './key-rows';
import { removeSeqs } from './spans';

const TABLE = 'foldgate_remainders';
/** `seq` is the key's. */
const COLUMNS = [...MASS_COLUMNS, 'seq'] as const;

const insertRemainders: Statement = (builder) => builder.insertEach(TABLE, COLUMNS);
const updateRemainders: Statement = (builder) => builder.updateEach(TABLE, MASS_COLUMNS);

export class Remainders implements RemainderRepository {
  constructor(private readonly session: Session) {}

  async of(keyIds: readonly number[]): Promise<Map<number, SidedMass>> {
    const { builder } = this.session;
    const rows = await this.session.run(
      builder.db.selectFrom(TABLE).select(COLUMNS).where(builder.isAnyOf('seq', keyIds)),
    );
    return new Map(rows.map((row) => [Number(row.at(-1)), massAt(row, 0)]));
  }

  /** Updates in place: on PostgreSQL, replacing the rows would slow a long prune with dead ones. */
  async save(remainders: ReadonlyMap<number, SidedMass>): Promise<void> {
    const stored = await this.of([...remainders.keys()]);
    const emptied: number[] = [];
    const updates: number[][] = [];
    const inserts: number[][] = [];
    for (const [keyId, mass] of remainders) {
      if (hasNoMass(mass)) emptied.push(keyId);
      else (stored.has(keyId) ? updates : inserts).push([...massValues(mass), keyId]);
    }
    await removeSeqs(this.session, TABLE, emptied);
    await this.session.write(updateRemainders, updates);
    await this.session.write(insertRemainders, inserts);
  }
}
