const Sequencer = require('@jest/test-sequencer').default;

const isSlow = ({ path }) => /[\\/](guarantees|examples)[\\/]|outages|ranking[\\/]rules/.test(path);

/** On a first run Jest starts with the largest files. The slowest are small, and would keep it waiting at the end. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => isSlow(b) - isSlow(a));
  }
};
