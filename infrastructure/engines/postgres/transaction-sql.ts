import type { TransactionSql } from '../../sql/engine';

const MARK_UNIT = 'set local foldgate.in_unit = on';
/** For a statement sent right behind BEGIN, which would commit by itself if BEGIN had failed. */
export const IS_IN_UNIT = "current_setting('foldgate.in_unit', true) = 'on'";

/** Only SET LOCAL: behind a pooler, the next transaction may run on another server connection. */
export const transactionSql: TransactionSql = {
  locksRows: true,

  async beginWrite(connection, waitMs) {
    const statements = [
      // Each statement has to see what was committed while the unit waited for its locks.
      'begin isolation level read committed',
      MARK_UNIT,
      `set local lock_timeout = ${waitMs}`,
      // A plan made while a table was small would otherwise go on scanning it as it grows.
      'set local enable_seqscan = off',
      // Or each batch would be planned anew for the length of its arrays.
      'set local plan_cache_mode = force_generic_plan',
    ];
    if (connection.durability)
      statements.push(`set local synchronous_commit = ${connection.durability}`);
    try {
      await connection.query(statements.join('; '));
    } catch (error) {
      // The transaction may have begun before the failure.
      connection.discard();
      throw error;
    }
  },

  beginSnapshot: 'begin isolation level repeatable read read only',
  firstInHost: MARK_UNIT,
};
