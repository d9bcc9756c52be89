import { performance } from 'node:perf_hooks';
import type { Key, Profile } from '../../domain/gate/key';
import { BLANK_STATE } from '../../domain/gate/key-state';
import { rowsHidden } from '../sql/errors';
import { reservation } from '../sql/reservation';
import type { Session } from '../sql/session';
import { inOrder, lookup, type Inputs } from '../sql/statements';
import { insert, insertMissing, insertMissingIfFree } from '../sql/writes';
import {
  KEY_COLUMNS,
  LIVE_COLUMNS,
  liveRow,
  ofProfile,
  STORED_COLUMNS,
  storedKeyOf,
} from './key-rows';
import { guardPolicy } from './settings';

const TABLE = 'foldgate_keys';

type Row = ReturnType<typeof liveRow>;
export type LockedKey = ReturnType<typeof storedKeyOf>;

const reserveSeqs = reservation(TABLE);
const insertKeys = insert(TABLE, ['seq', ...KEY_COLUMNS]);
const createMissing = insertMissing(TABLE, LIVE_COLUMNS);
const createIfFree = insertMissingIfFree(TABLE, LIVE_COLUMNS);
const [lockAny, lockFree] = (['always', 'ifFree'] as const).map((lock) =>
  lookup(TABLE, LIVE_COLUMNS, (keys) => keys.select(STORED_COLUMNS), { lock }),
);
const lockTargets = lookup(
  TABLE,
  ['target_id'],
  (keys, _, profile: Inputs<Profile>) => ofProfile(keys, profile).select(STORED_COLUMNS),
  { lock: 'always' },
);

function lockAll(rows: readonly Row[]) {
  const { namespace = '', profile_id: profileId = '' } = rows[0] ?? {};
  const isOneProfile = rows.every(
    (row) => row.namespace === namespace && row.profile_id === profileId,
  );
  return isOneProfile && rows.length > 1
    ? lockTargets(rows, { namespace, profileId })
    : lockAny!(rows);
}

/** Locks the keys, and creates the missing ones. There is a gap for each key that it did not get. */
export async function lockKeys(session: Session, keys: readonly Key[], wait: 'always' | 'ifFree') {
  const lock = wait === 'always' ? lockAll : lockFree!;
  const locking = session.compiler.engine.lockOrCreate<Row, LockedKey>(keys.map(liveRow), {
    lock: async (rows) => inOrder(rows.length, await session.send(lock(rows)), storedKeyOf),
    async create(rows) {
      const seqs = await reserveSeqs(session, rows.length);
      await session.write(insertKeys(rows.map((row, index) => ({ seq: seqs[index]!, ...row }))));
      return seqs.map((keyId) => ({ keyId, state: BLANK_STATE, revision: 0 }));
    },
    createMissing(rows) {
      const statements = wait === 'always' ? [createMissing(rows)] : createIfFree(rows);
      return Promise.all(statements.map((statement) => session.write(statement)));
    },
  });
  const [locked] = session.isInHostTransaction
    ? await Promise.all([locking, guardPolicy(session, 'rely')])
    : [await locking];
  if (wait === 'always' && locked.includes(undefined)) throw rowsHidden();
  session.lockedAtMs = performance.now();
  return locked;
}
