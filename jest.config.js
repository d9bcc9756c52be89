const { availableParallelism } = require('node:os');

module.exports = {
  rootDir: __dirname,
  roots: ['<rootDir>/test'],
  transform: { '\\.ts$': '<rootDir>/test/support/transform.js' },
  resolver: '<rootDir>/test/support/resolver.js',
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
  testSequencer: '<rootDir>/test/support/sequencer.js',
  // In Jest's sandbox, looking up a global is slow.
  sandboxInjectedGlobals: [
    'Math',
    'Array',
    'Object',
    'Number',
    'String',
    'Map',
    'Set',
    'JSON',
    'Infinity',
    'Promise',
    'Int32Array',
    'Float64Array',
    'Symbol',
  ],
  // One more than there are cores, because many tests wait for a timeout or a server.
  maxWorkers: availableParallelism() + 1,
  testTimeout: 60_000,
};
