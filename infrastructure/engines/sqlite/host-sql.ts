import { plainSql } from '../../sql/driver';
import type { HostSql } from '../../sql/engine';

/** It changes nothing, but takes the write lock before anything is read, as BEGIN IMMEDIATE does. */
const TAKE_LOCK = plainSql('update foldgate_settings set seq = seq where false');

export const hostSql: HostSql = {
  isolationOf: () => undefined,

  // The driver's own wait for a lock blocks the event loop, so it is off while we ask.
  async begin(connection, mode) {
    if (mode !== 'write') return;
    const [setting] = (await connection.run(plainSql('pragma busy_timeout'))) as {
      timeout: number;
    }[];
    await connection.run(plainSql('pragma busy_timeout = 0'));
    try {
      await connection.run(TAKE_LOCK);
    } finally {
      await connection.run(plainSql(`pragma busy_timeout = ${Number(setting?.timeout ?? 0)}`));
    }
  },

  savepointBeginsTransaction: true,
  beforeWrite: [TAKE_LOCK],
  afterWrite: [],
};
