// The domain is the same on both engines, so SQLite alone is enough.
delete process.env.FOLDGATE_TEST_DATABASE_URL;

const { rootDir, roots, transform } = require('../../jest.config');

module.exports = {
  rootDir,
  roots,
  transform,
  testTimeout: 30_000,
  testEnvironment: require.resolve('./bail-environment'),
  testMatch: ['**/mutation-suite.js'],
};
