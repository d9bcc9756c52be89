import { plainSql } from '../../sql/driver';
import type { HostSql } from '../../sql/engine';
import { isolationOf, localSettings } from './transaction-settings';

export const hostSql: HostSql = {
  isolationOf,

  async begin(connection, mode, waitMs) {
    // One statement, since some dialects take no more in a query.
    const settings = Object.entries(localSettings(mode, waitMs)).map(
      ([name, value]) => `set_config('${name}', '${value}', true)`,
    );
    return connection.run(plainSql(`select ${settings.join(', ')}`));
  },

  savepointBeginsTransaction: false,
  beginSavepoint() {},
};
