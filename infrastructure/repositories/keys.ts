import { randomInt } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import { sql, type Expression, type SqlBool } from 'kysely';
import type { Key, Profile } from '../../domain/gate/key';
import { isBlank, type KeyState } from '../../domain/gate/key-state';
import type { KeyRange, KeyRepository, StoredKey } from '../../domain/ports/feedback-repositories';
import type { Cursor } from '../../domain/ports/page';
import type { RowFilter } from '../../domain/ports/row-filter';
import { busy } from '../sql/errors';
import type { Session } from '../sql/session';
import { bySeq, inOrder, lookup, prepared, query, type Inputs } from '../sql/statements';
import { removal, update } from '../sql/writes';
import { lockKeys, type LockedKey } from './key-locks';
import {
  LIVE_COLUMNS,
  liveRow,
  COUNT_COLUMNS,
  countsOf,
  EVIDENCE_COLUMNS,
  evidenceOf,
  KEY_COLUMNS,
  keyOf,
  keyRow,
  ofProfile,
  STORED_COLUMNS,
  storedKeyOf,
  storedRow,
} from './key-rows';
import { mapPage, matches, pageOf, totalsOf, within } from './pages';

const TABLE = 'foldgate_keys';

const lockNamed = lookup(TABLE, KEY_COLUMNS, (keys) => keys.select(STORED_COLUMNS), {
  lock: 'always',
});
const selectKeys = lookup(TABLE, LIVE_COLUMNS, (keys) => keys.select(STORED_COLUMNS));
const selectNamed = lookup(TABLE, KEY_COLUMNS, (keys) =>
  keys.select([...STORED_COLUMNS, 'retired_by']),
);
const updateKeys = update(TABLE, STORED_COLUMNS);
const retireKeys = update(TABLE, ['seq', 'retired_by']);
const selectEvidence = lookup(TABLE, ['target_id'], (keys, _, profile: Inputs<Profile>) =>
  ofProfile(keys, profile).select(EVIDENCE_COLUMNS),
);
const removeKeys = removal(TABLE, ['seq'], []);

const selectOfProfile = prepared(
  ({ db }, input: Inputs<Profile & { afterTargetId: string; limit: number }>) =>
    ofProfile(db.selectFrom(TABLE), input)
      .select([...STORED_COLUMNS, 'target_id'])
      .where('target_id', '>', input.afterTargetId)
      .orderBy('target_id')
      .limit(input.limit),
);

const selectWhere = (condition: Expression<SqlBool>) =>
  query(({ db }) =>
    db
      .selectFrom(TABLE)
      .select([...STORED_COLUMNS, ...KEY_COLUMNS])
      .where(condition)
      .orderBy('seq'),
  );

export class Keys implements KeyRepository {
  /** The keys as they were locked, so that `save` can tell what has changed. */
  private readonly locked = new Map<number, LockedKey>();

  constructor(private readonly session: Session) {}

  async lock(keys: readonly Key[]): Promise<StoredKey[]> {
    const stored = await this.lockWith(keys, 'always');
    // The unit starts again. Locking the key now would be too late for the reads that were sent
    // with the first lock.
    if (!stored.every((key) => key !== undefined))
      throw busy('a key was erased while it was locked');
    return stored;
  }

  lockIfFree(keys: readonly Key[]): Promise<(StoredKey | undefined)[]> {
    return this.lockWith(keys, 'ifFree');
  }

  private async lockWith(keys: readonly Key[], wait: 'always' | 'ifFree') {
    const stored = await lockKeys(this.session, keys, wait);
    for (const key of stored) if (key) this.locked.set(key.keyId, key);
    return stored;
  }

  async lockWithRetired(keys: readonly Key[]): Promise<StoredKey[]> {
    const rows = await this.session.send(lockNamed(keys.map(keyRow)));
    this.session.lockedAtMs = performance.now();
    return rows.map(storedKeyOf);
  }

  async retire(eventIdByKeyId: ReadonlyMap<number, number>): Promise<void> {
    const rows = Array.from(eventIdByKeyId, ([seq, retired_by]) => ({ seq, retired_by }));
    await this.session.write(retireKeys(rows));
  }

  async lockAll(): Promise<void> {
    const { compiler, tableWaitMs } = this.session;
    const statements = compiler.engine.lockTable(compiler.table(TABLE), tableWaitMs);
    await Promise.all(statements.map((statement) => this.session.write(query(() => statement))));
  }

  async save(
    states: ReadonlyMap<number, KeyState>,
    remembering?: ReadonlySet<number>,
  ): Promise<void> {
    const rows: ReturnType<typeof storedRow>[] = [];
    const blank: number[] = [];
    // Random, because a count would come round again after a rollback or a restored backup.
    const revision = randomInt(1, 2 ** 30);
    states.forEach((state, keyId) => {
      const old = this.locked.get(keyId);
      // An event that is neither admitted nor remembered changes no ranking, so caches need not read the key again.
      const ranksAsBefore =
        old?.state.counts.folded === state.counts.folded &&
        old.state.removals === state.removals &&
        old.state.bare === state.bare &&
        old.state.firstAtMs === state.firstAtMs &&
        !remembering?.has(keyId);
      if (isBlank(state)) blank.push(keyId);
      else rows.push(storedRow(keyId, state, ranksAsBefore ? old.revision : revision));
    });
    // A second save in this unit then always writes a new revision.
    this.locked.clear();
    await Promise.all([
      this.session.write(updateKeys(rows)),
      this.session.write(removeKeys(bySeq(blank))),
    ]);
  }

  async find(key: Key): Promise<StoredKey | undefined> {
    const [row] = await this.session.send(selectKeys([liveRow(key)]));
    return row && storedKeyOf(row);
  }

  async findWithRetired(key: Key): Promise<StoredKey[]> {
    const rows = await this.session.send(selectNamed([keyRow(key)]));
    const endOf = (row: { retired_by: number }) => row.retired_by || Infinity;
    return rows.sort((a, b) => endOf(b) - endOf(a)).map(storedKeyOf);
  }

  async evidenceOf({ namespace, profileId }: Profile, targetIds: readonly string[]) {
    const rows = await this.session.send(
      selectEvidence(
        targetIds.map((target_id) => ({ target_id })),
        { namespace, profileId },
      ),
    );
    return inOrder(targetIds.length, rows, evidenceOf);
  }

  async ofProfile({ namespace, profileId }: Profile, afterTargetId: string, limit: number) {
    const rows = await this.session.send(
      selectOfProfile({ namespace, profileId, afterTargetId, limit }),
    );
    return rows.map((row) => Object.assign(storedKeyOf(row), { targetId: row.target_id }));
  }

  async page(filter: RowFilter, cursor?: Cursor) {
    const page = await pageOf(this.session, TABLE, cursor, (span) =>
      selectWhere(matches(this.session.compiler, filter, span)),
    );
    return mapPage(page, (row) => Object.assign(storedKeyOf(row), keyOf(row)));
  }

  async inRange(range: KeyRange) {
    const rows = await this.session.send(selectWhere(within(range)));
    return rows.map((row) => Object.assign(storedKeyOf(row), keyOf(row)));
  }

  async totals(filter: RowFilter) {
    const sums = COUNT_COLUMNS.map((column) => [column, sql`sum(${sql.id(column)})`]);
    const totals = await totalsOf(this.session, TABLE, filter, {
      ...(Object.fromEntries(sums) as Record<(typeof COUNT_COLUMNS)[number], Expression<unknown>>),
      keys: sql`count(*)`,
    });
    return { keys: totals.keys, counts: countsOf(totals) };
  }
}
