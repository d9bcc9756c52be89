import type { Key } from '../../domain/gate/key';
import { BLANK_STATE, isBlank, type Evidence, type KeyState } from '../../domain/gate/key-state';
import type { KeyRepository, Profile, StoredKey } from '../../domain/ports/repositories';
import type { RowFilter } from '../../domain/upkeep/row-filter';
import type { Span } from '../../domain/upkeep/span';
import type { Row } from '../sql/connection';
import type { Session } from '../sql/session';
import type { SqlBuilder, Statement } from '../sql/sql-builder';
import {
  COUNT_COLUMNS,
  countsAt,
  EVIDENCE_COLUMNS,
  evidenceAt,
  KEY_COLUMNS,
  keyAt,
  keyValues,
  STATE_COLUMNS,
  stateAt,
  stateValues,
} from './key-rows';
import { extentOf, matches, removeSeqs, within } from './spans';

const TABLE = 'foldgate_keys';
const STORED_COLUMNS = ['seq', ...STATE_COLUMNS] as const;

const ofProfile = (builder: SqlBuilder) =>
  builder.db
    .selectFrom(TABLE)
    .where('namespace', '=', builder.parameter(1))
    .where('profile_id', '=', builder.parameter(2));

const lockKeys: Statement = (builder) => builder.lockEach(TABLE, KEY_COLUMNS, STORED_COLUMNS);
const createKeys: Statement = (builder) => builder.insertEach(TABLE, KEY_COLUMNS);
const updateStates: Statement = (builder) => builder.updateEach(TABLE, STATE_COLUMNS);
const selectKey: Statement = (builder) =>
  ofProfile(builder).where('target_id', '=', builder.parameter(3)).select(STORED_COLUMNS);
const selectEvidence: Statement = (builder) =>
  builder.engine.batch.selectAny('target_id', builder.parameter(3), (isWanted) =>
    ofProfile(builder)
      .where(isWanted)
      .select(['target_id', ...EVIDENCE_COLUMNS]),
  );
const selectPage: Statement = (builder) =>
  ofProfile(builder)
    .where('target_id', '>', builder.parameter(3))
    .select([...STORED_COLUMNS, 'target_id'])
    .orderBy('target_id')
    .limit(builder.parameter(4));

const storedKeyOf = (row: Row): StoredKey => ({ keyId: Number(row[0]), state: stateAt(row, 1) });

export class Keys implements KeyRepository {
  constructor(private readonly session: Session) {}

  async lock(keys: readonly Key[]): Promise<StoredKey[]> {
    const inputs = keys.map(keyValues);
    const found = await this.session.lockEach(lockKeys, inputs);
    const created = await this.session.each(
      createKeys,
      inputs.filter((_, index) => !found[index]),
    );
    let next = 0;
    return found.map((row) =>
      row ? storedKeyOf(row) : { keyId: Number(created[next++]![0]), state: BLANK_STATE },
    );
  }

  async save(states: ReadonlyMap<number, KeyState>): Promise<void> {
    const updates: number[][] = [];
    const blank: number[] = [];
    for (const [keyId, state] of states) {
      if (isBlank(state)) blank.push(keyId);
      else updates.push(stateValues(state, keyId));
    }
    await this.session.write(updateStates, updates);
    if (blank.length > 0) await removeSeqs(this.session, TABLE, blank);
  }

  async find(key: Key): Promise<StoredKey | undefined> {
    const [row] = await this.session.prepared(selectKey, keyValues(key));
    return row && storedKeyOf(row);
  }

  async evidenceOf(profile: Profile, targetIds: readonly string[]): Promise<Map<string, Evidence>> {
    const targets = this.session.builder.engine.batch.listOf(targetIds);
    const rows = await this.session.prepared(selectEvidence, [
      profile.namespace,
      profile.profileId,
      targets,
    ]);
    return new Map(rows.map((row) => [row[0] as string, evidenceAt(row, 1)]));
  }

  async pageOfProfile({ namespace, profileId }: Profile, afterTargetId: string, limit: number) {
    const rows = await this.session.prepared(selectPage, [
      namespace,
      profileId,
      afterTargetId,
      limit,
    ]);
    return rows.map((row) => Object.assign(storedKeyOf(row), { targetId: row.at(-1) as string }));
  }

  async matching(filter: RowFilter, span: Span): Promise<(StoredKey & Key)[]> {
    const rows = await this.session.run(
      this.table.select([...STORED_COLUMNS, ...KEY_COLUMNS]).where(matches(filter, span)),
    );
    return rows.map((row) => Object.assign(storedKeyOf(row), keyAt(row, STORED_COLUMNS.length)));
  }

  async firstKeysOf(span: Span, count: number): Promise<Span> {
    const [last] = await this.session.run(
      this.table
        .select('seq')
        .where(within(span))
        .orderBy('seq')
        .limit(1)
        .offset(count - 1),
    );
    return { after: span.after, through: last ? Number(last[0]) : span.through };
  }

  async totals() {
    const [row = []] = await this.session.run(
      this.table.select(({ fn }) => [
        fn.countAll().as('keys'),
        ...COUNT_COLUMNS.map((column) => fn.sum(column).as(column)),
      ]),
    );
    return { keys: Number(row[0]), counts: countsAt(row, 1) };
  }

  extent(): Promise<Span> {
    return extentOf(this.session, TABLE);
  }

  private get table() {
    return this.session.builder.db.selectFrom(TABLE);
  }
}
