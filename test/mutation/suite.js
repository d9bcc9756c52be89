// Jest loads all the source again for each mutant, which takes hours in all. Mocha keeps it loaded,
// so mutation testing runs the same test files there, with Jest's own helpers.
const { join } = require('node:path');
const { bind } = require('jest-each');
const { ModuleMocker } = require('jest-mock');
const { globSync } = require('tinyglobby');
const { afterEach, runChecked } = require('./checked-run');

const { tests, without } = require('./parts')[process.env.FOLDGATE_MUTATION];
const mochaAfterEach = global.afterEach;

// All tests go into one list, so that they can be put in any order.
const headings = [];
const describe = (title, body) => {
  headings.push(title);
  body();
  headings.pop();
};
const test = (title, body) => {
  const name = [...headings, title].join(' ');
  if (!without?.test(name)) global.it(name, () => runChecked(body));
};
Object.assign(global, {
  describe: Object.assign(describe, { each: bind(describe, false) }),
  test: Object.assign(test, { each: bind(test) }),
  expect: require('expect').expect,
  jest: new ModuleMocker(global),
  afterAll: global.after,
  afterEach,
});

// The test that has caught one mutant is the likeliest to catch the next, so it goes first.
mochaAfterEach(function () {
  const { state, parent } = this.currentTest;
  if (state === 'failed') parent.tests = [...new Set([this.currentTest, ...parent.tests])];
});

// Loaded ahead, or its constants would seem to be covered by the first test alone.
require('../../src/assemble');
for (const pattern of tests)
  for (const path of globSync(`${pattern}.test.js`, { cwd: join(__dirname, '..') }).sort())
    require(`../${path}`);
