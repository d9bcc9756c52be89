import type { TransactionSql } from '../../sql/engine';

/** Only SET LOCAL: behind a pooler, the next transaction may run on another server connection. */
export const transactionSql: TransactionSql = {
  locksRows: true,

  async beginWrite(connection, waitMs) {
    const statements = [
      // Each statement has to see what was committed while the unit waited for its locks.
      'begin isolation level read committed',
      `set local lock_timeout = ${waitMs}`,
      // A plan made while a table was small would otherwise go on scanning it as it grows.
      'set local enable_seqscan = off',
    ];
    if (connection.durability === 'normal') statements.push('set local synchronous_commit = off');
    if (connection.durability === 'full') {
      statements.push(
        "select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'",
      );
    }
    try {
      await connection.query(statements.join('; '));
    } catch (error) {
      // The transaction may have begun before the failure.
      connection.discard();
      throw error;
    }
  },

  beginSnapshot: 'begin isolation level repeatable read read only',
};
