const { expect, test } = require('@jest/globals');
const mainJob = require('./main-job.cjs');

test('the main job runs', async () => {
  expect(await mainJob('jest.db')).toBe(85);
});
