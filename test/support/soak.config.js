process.env.FOLDGATE_SOAK = '1';

module.exports = {
  ...require('../../jest.config'),
  testMatch: [
    '**/guarantees/{crash,faults,interleaving,limits,model}.test.ts',
    '**/ranking/rules.test.ts',
  ],
  testTimeout: 20 * 60_000,
};
