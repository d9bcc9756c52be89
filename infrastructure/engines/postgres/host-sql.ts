import { plainSql } from '../../sql/driver';
import type { HostSql } from '../../sql/engine';
import { isolationOf, localSettings } from './transaction-settings';

// A timeout in the host's client can leave a write half done, and drop our ROLLBACK unsent.
// PostgreSQL runs the query of every open WITH HOLD cursor at COMMIT, and this one's query fails.
// So the host cannot commit until the write has finished and closed the cursor.
const OPEN_TRIPWIRE = plainSql(
  "declare foldgate cursor with hold for select concat('A write of foldgate was cut short, so this transaction cannot commit')::int",
);

export const hostSql: HostSql = {
  isolationOf,
  begin: async (connection, mode, waitMs) => connection.run(localSettings(mode, waitMs)),
  savepointBeginsTransaction: false,
  beforeWrite: [OPEN_TRIPWIRE],
  afterWrite: [plainSql('close foldgate')],
};
