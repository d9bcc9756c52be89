// Jest loads all the source again for each mutant, which takes hours in all. Mocha keeps it loaded,
// so mutation testing runs the same test files there, with Jest's own parts.
const { bind } = require('jest-each');
const { fn, spyOn } = require('jest-mock');

const TIMEOUT_MS = 20_000;

global.test = (title, body) => global.it(title, body).timeout(TIMEOUT_MS);
global.test.each = bind(global.test);
global.describe.each = bind((title, body) => global.describe(title, body), false);
global.expect = require('expect').expect;
global.jest = { fn, spyOn };
global.afterAll = global.after;
