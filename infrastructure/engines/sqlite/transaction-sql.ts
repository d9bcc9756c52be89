import type { Connection } from '../../sql/connection';
import type { TransactionSql } from '../../sql/engine';

// A deferred BEGIN would read first and then fail to get the lock, with no way to wait for it.
const BEGIN = 'begin immediate';

/** The driver's own wait for a lock blocks the event loop, so it is off while we ask. */
async function beginOnHost(connection: Connection): Promise<void> {
  const [timeout] = await connection.query('pragma busy_timeout');
  await connection.query('pragma busy_timeout = 0');
  try {
    await connection.query(BEGIN);
  } finally {
    await connection.query(`pragma busy_timeout = ${Number(timeout?.[0])}`);
  }
}

export const transactionSql: TransactionSql = {
  locksRows: false,
  beginWrite: (connection) =>
    connection.durability ? connection.query(BEGIN) : beginOnHost(connection),
  beginSnapshot: 'begin',
  // It changes nothing, but takes the write lock before anything is read.
  firstInHost: 'update foldgate_settings set seq = seq where false',
};
