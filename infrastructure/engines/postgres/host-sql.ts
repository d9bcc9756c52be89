import { plainSql } from '../../sql/driver';
import type { HostSql } from '../../sql/engine';
import { isolationOf, localSettings } from './transaction-settings';

// A timeout in the host's client leaves a statement running, and can drop our ROLLBACK unsent. COMMIT
// runs the query of any cursor that is held open, so this one makes a half-written unit fail it.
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
