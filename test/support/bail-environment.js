const { TestEnvironment } = require('jest-environment-node');

/** Jest's own `bail` stops only between files. One failed test is enough to catch a mutant. */
module.exports = class extends TestEnvironment {
  hasFailed = false;

  async handleTestEvent(event) {
    if (event.name === 'test_fn_failure') this.hasFailed = true;
    if (event.name === 'test_start' && this.hasFailed) event.test.mode = 'skip';
  }
};
