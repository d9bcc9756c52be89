process.env.FOLDGATE_SOAK = '1';

module.exports = {
  ...require('../../jest.config'),
  testMatch: [
    '**/guarantees/*.test.ts',
    '**/{cli/import,ranking/rules,upkeep/import-requests}.test.ts',
  ],
  testTimeout: 20 * 60_000,
};
